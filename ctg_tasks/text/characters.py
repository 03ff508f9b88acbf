"""Unicode and line ends, normalised with a way back to the raw offsets."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache

_REPLACEMENTS = {
    **dict.fromkeys("‘’‚‛ʼ´′", "'"),
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("\u2010\u2011", "-"),
    **dict.fromkeys("\r\v\f\x1c\x1d\x1e\x85\u2028\u2029", "\n"),
    **dict.fromkeys("\t\x1f\u1680", " "),
}
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
CIRCLED_NUMBERS = "".join(map(chr, [*range(0x2460, 0x2474), *range(0x2776, 0x2794)]))
# NFKC would glue "TM" or a footnote's number to the word, and turn a list's ① into a word.
_KEPT_AS_THEY_ARE = frozenset(f"™{SUPERSCRIPTS}{CIRCLED_NUMBERS}")
_SUPERSCRIPTS_TO_DIGITS = str.maketrans(SUPERSCRIPTS, "0123456789")
_TRANSLATION = str.maketrans(_REPLACEMENTS)
_VARIATION_SELECTORS = "\ufe0e\ufe0f"
# Normalising a longer pile of accents takes quadratic time.
_MAX_CLUSTER = 32
# The most raw characters that one normalised character is made from.
_MAX_EXPANSION = 4

_UNUSUAL_RUN = re.compile(r"[^\n -~]+")
_SHORT_UNUSUAL_RUN = re.compile(rf"[^\n -~]{{1,{_MAX_CLUSTER}}}")
# What no reader sees: a terminal's colour code, and a citation between private-use characters.
_HIDDEN = re.compile(r"\x1b\[[0-?]{0,40}[@-~]|\ue200[^\ue200\ue201\n]{0,300}\ue201")
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


class Normalised:
    """Some spans of a raw text in NFKC, with plain quotes and line ends, and nothing invisible.

    `text` has at most `limit` characters; `is_cut` says whether there were more.
    """

    def __init__(self, raw: str, spans: Iterable[tuple[int, int]], limit: int) -> None:
        # Each piece's offset in `text`; and its raw span, with whether the lengths are equal.
        self._piece_starts: list[int] = []
        self._piece_sources: list[tuple[int, int, bool]] = []
        kept, self.is_cut = _trim_spans(raw, spans, _MAX_EXPANSION * limit)
        pieces: list[str] = []
        size = 0
        for piece, raw_start, raw_end in _pieces_of_spans(raw, kept):
            if size > limit:
                break
            if piece:
                self._piece_starts.append(size)
                self._piece_sources.append((raw_start, raw_end, len(piece) == raw_end - raw_start))
                pieces.append(piece)
                size += len(piece)
        self.text = "".join(pieces)[:limit]
        self.is_cut |= size > limit

    def raw_span(self, start: int, end: int) -> tuple[int, int]:
        """The raw characters that became `text[start:end]`, which must not be empty."""
        return self._origin(start)[0], self._origin(end - 1)[1]

    def _origin(self, offset: int) -> tuple[int, int]:
        """The raw span that became the one character `text[offset]`."""
        index = bisect_right(self._piece_starts, offset) - 1
        raw_start, raw_end, one_to_one = self._piece_sources[index]
        if not one_to_one:
            return raw_start, raw_end
        position = raw_start + offset - self._piece_starts[index]
        return position, position + 1


def _trim_spans(
    raw: str, spans: Iterable[tuple[int, int]], budget: int
) -> tuple[list[tuple[int, int]], bool]:
    """Strip the spans and keep `budget` characters of them. Also say whether any were cut off."""
    kept = []
    for start, end in spans:
        piece = raw[start:end].lstrip()
        start = end - len(piece)
        size = len(piece.rstrip())
        if size:
            kept.append((start, start + min(size, budget)))
            budget -= size
        if budget < 0:
            break
    return kept, budget < 0


def _pieces_of_spans(raw: str, spans: list[tuple[int, int]]) -> Iterator[tuple[str, int, int]]:
    """Yield the pieces of each span, without hidden text, and a line break between two spans."""
    for index, (start, end) in enumerate(spans):
        if index:
            yield "\n", start - 1, start
        for hidden in _HIDDEN.finditer(raw, start, end):
            yield from _pieces(raw, start, hidden.start())
            start = hidden.end()
        yield from _pieces(raw, start, end)


def _pieces(raw: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    """Yield `(normalised text, raw start, raw end)` for each piece of `raw[start:end]`.

    A piece is a stretch of plain ASCII, or a cluster: one character with its combining marks.
    """
    done = start
    for run in _UNUSUAL_RUN.finditer(raw, start, end):
        first, last = run.span()
        if first > done and _joins_previous(raw[first]):
            first -= 1
        yield raw[done:first], done, first
        done = last
        if raw.startswith("\r\n", last - 1):  # drop the \r, or it would become a second \n
            last -= 1
        for position in range(first + 1, last + 1):
            must_end = position == last or position - first >= _MAX_CLUSTER
            if must_end or not _joins_previous(raw[position]):
                yield _normalise_cluster(raw[first:position]), first, position
                first = position
    yield raw[done:end], done, end


@lru_cache(maxsize=4096)
def _joins_previous(character: str) -> bool:
    """Whether a character is a combining mark, or a Hangul vowel or final consonant."""
    first = unicodedata.normalize("NFKD", character)[0]
    return unicodedata.category(first)[0] == "M" or "\u1160" <= first <= "\u11ff"


@lru_cache(maxsize=4096)
def _normalise_cluster(cluster: str) -> str:
    if cluster in _KEPT_AS_THEY_ARE:
        return cluster
    plain = unicodedata.normalize("NFC", cluster).translate(_TRANSLATION)
    visible = "".join(filter(_is_visible, plain))
    return unicodedata.normalize("NFKC", visible).translate(_TRANSLATION)


def _is_visible(character: str) -> bool:
    is_control = unicodedata.category(character) in ("Cc", "Cf", "Cs") and character != "\n"
    return not is_control and character not in _VARIATION_SELECTORS


def normalised_piece(piece: str, limit: int) -> str:
    """Normalise a short string. The bars keep its outer white space from being stripped."""
    return Normalised(f"|{piece}|", [(0, len(piece) + 2)], limit + 1).text[1:].removesuffix("|")


def fold(text: str) -> str:
    """Put text in the form in which words are compared: normalised, no case, no Latin accents."""
    if text.isascii():
        return text.lower()
    decomposed = _SHORT_UNUSUAL_RUN.sub(lambda run: _decompose(run[0]), text)
    return _LATIN_ACCENT.sub("", decomposed.lower())


@lru_cache(maxsize=4096)
def _decompose(run: str) -> str:
    """Normalise and case-fold a run of characters, and split accents from their letters."""
    normalised = _normalise_cluster(run.translate(_SUPERSCRIPTS_TO_DIGITS))
    return unicodedata.normalize("NFD", normalised.casefold())
