"""Keywords that are only mentioned, as in a list, and not used in a sentence."""

import re
from functools import lru_cache

from ctg_tasks.extraction.lines import Request
from ctg_tasks.text.characters import fold
from ctg_tasks.text.matching import Span, index_of
from ctg_tasks.text.patterns import any_of

ATOM = re.compile(r"[^\W_]+")
_SHORTEST_RUN = 3
_LINKS = "(?:and|then|or|next|finally|lastly|last|before|followed by|noun|verb|n|v|yes)"
# After these a list is part of a sentence: "I can't run, jump and swim."
_IN_USE = re.compile(
    r"(?:n't|\b(?:an?|the|my|his|her|their|our|some|to|not|cannot|can|will|you|we|they|i)) $"
)
_GLOSS = re.compile(r"""[^\w\n]{0,4}(?:\d ?\| )?(\w[\w -]{0,40}?)["']? ?(?:[-:(|–—=→✓✔✅]|$)""")


def atoms(text: str) -> list[str]:
    """The folded runs of letters and digits, which ignore quotes, case and spacing."""
    return ATOM.findall(fold(text))


@lru_cache(maxsize=4096)
def _atoms_of(keywords: tuple[str, ...]) -> frozenset[str]:
    return frozenset(atoms(" ".join(keywords)))


@lru_cache(maxsize=4096)
def _run_of(words: frozenset[str]) -> re.Pattern[str]:
    word = any_of(*map(re.escape, sorted(words))) + r"(?![^\W_])"
    return re.compile(
        rf"(?<![^\W_]){word}(?:[\W\d_]+(?:{_LINKS}[\W\d_]+){{0,2}}{word}){{2,}}", re.I
    )


def runs(text: str, keywords: tuple[str, ...]) -> list[Span]:
    """Where all the keywords, or all but one, stand uninflected with only links between them."""
    wanted, found = _atoms_of(keywords), []
    for run in _run_of(wanted).finditer(text) if len(set(keywords)) >= _SHORTEST_RUN else ():
        start, end = run.span()
        lacking = wanted.difference(atoms(run[0]))
        is_spaced = run[0].replace(" ", "").isalpha()  # as "a rock band play" may be
        if not (
            len(lacking) > (len(wanted) > _SHORTEST_RUN)
            or _IN_USE.search(text[max(0, start - 8) : start].lower())
            or (
                is_spaced
                and (
                    lacking or (text[max(0, start - 3) : start] + text[end + 1 : end + 2]).islower()
                )
            )
            or any(map(index_of(text).find, lacking))
        ):
            found.append((start, end))
    return found


@lru_cache(maxsize=512)
def _mask(text: str, keywords: tuple[str, ...], hide_uses: bool) -> tuple[str, int]:
    for start, end in reversed(runs(text, keywords)):
        text = f"{text[:start]}\0{text[end:]}"
    index, padded = index_of(text), f" {text}  "
    uses = {
        (start, end): keyword
        for keyword in keywords
        for start, end in index.find(keyword)
        if not (padded[start] in "\"'" and padded[end + 1 : end + 3].lstrip(",.")[:1] in "\"'")
    }
    for start, end in uses if hide_uses else ():
        text = text[:start] + "x" * (end - start) + text[end:]
    return re.sub("[\"']?\0[,.]?[\"']|\0", "keywords", text).lower(), len(set(uses.values()))


def masked(text: str, request: Request) -> str:
    """A text in lower case, where a run reads "keywords" and a keyword in use is no cue."""
    if not request.keywords:
        return text.lower()
    return _mask(text, request.keywords, request.one_sentence)[0]


def share_used(text: str, request: Request) -> float:
    """The share of the keywords that a text uses outside runs and quotes."""
    keywords = request.keywords
    return _mask(text, keywords, request.one_sentence)[1] / len(set(keywords)) if keywords else 0.0


def is_gloss(text: str, request: Request) -> bool:
    """Whether a line is one keyword, perhaps with a remark: "Goat: an animal."."""
    gloss = _GLOSS.match(text)
    return gloss is not None and gloss[1].lower() in map(str.lower, request.keywords)


def is_echo(text: str, request: Request) -> bool:
    """Whether a text is only uninflected keywords, with "and" at most before a list's last."""
    keywords = () if request.relation else request.keywords
    wanted, words = _atoms_of(keywords), atoms(text) if keywords else []
    if words and words[0] in ("the", "a", "an") and text.count(",") >= max(2, len(words) - 3):
        del words[0]
    others = [word for word in words if word not in wanted]
    if len(others) > len(words) // 3 or not words:
        return False
    if len(words) > 2 * len(wanted) and 5 * len(others) < len(words):
        return True  # a stray word does not turn a loop into a sentence
    if set(others) - {"and"}:
        return False
    ending = words[len(words) - words[::-1].index("and") :] if others else None
    return ending is None or any(ending == atoms(keyword) for keyword in keywords)
