"""Responses that give back what they were given: the prompt, or the bare keywords."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ctg_tasks.extraction.lines import Line
from ctg_tasks.text.characters import fold

_ATOM = re.compile(r"[^\W_]+")
_PROMPT_BREAK = re.compile(r"""\n|(?<=[.!?])(?<!\.\w\.)["']? """)
_BREAK = re.compile(r"[\n.!?:]")
_REST_OF_SENTENCE = re.compile(r"""[.!?:"')\]*_]*""")
# A run this long is a repeat even with no punctuation after it.
TELLING_LENGTH = 5


def atoms(text: str) -> list[str]:
    """The folded runs of letters and digits, which ignore quotes, case and spacing."""
    return _ATOM.findall(fold(text))


def without_prompt(whole: Line, prompt: str, keywords: Sequence[str]) -> Line:
    """A response less each repeat of the prompt, or of one of its sentences."""
    units = _units(prompt, keywords)
    text = whole.text
    spaced = " ".join(atoms(text))
    if spaced.count(" ") > 1 and not any(" ".join(unit[:2]) in spaced for unit in units):
        return whole
    matches = list(_ATOM.finditer(text))
    words = [fold(match[0]) for match in matches]
    # Whether a line or a clause ends before each word, and after the last.
    gaps = ["", *(text[one.end() : other.start()] for one, other in pairwise(matches))]
    breaks = [True, *(_BREAK.search(gap) is not None for gap in gaps[1:]), True]
    first_words = {unit[0] for unit in units}
    dropped: list[tuple[int, int]] = []
    index, after_repeat = 0, True
    while index < len(words):
        size = 0
        if after_repeat or (breaks[index] and words[index] in first_words):
            # Within a line, one sentence of the prompt is more likely a quotation than a repeat.
            opens_line = after_repeat or "\n" in gaps[index] or ":" in gaps[index]
            size = _whole_repeat(words, index, units if opens_line else units[:1], breaks)
            if after_repeat or len(words) - index >= TELLING_LENGTH:
                size = _cut_repeat(words, index, units) or size
        after_repeat = size > 0
        if size:
            closing = _REST_OF_SENTENCE.match(text, matches[index + size - 1].end())
            dropped.append((matches[index].start(), closing.end() if closing else len(text)))
        index += size or 1
    return whole.without(dropped)


def _whole_repeat(words: list[str], index: int, units: list[list[str]], breaks: list[bool]) -> int:
    """The number of words from `index` that repeat a unit to its end."""
    for unit in units:
        last = index + len(unit)
        if last > len(words) or words[last - 1] != unit[-1] or words[index:last] != unit:
            continue
        if breaks[last] or (unit is units[0] and len(unit) >= TELLING_LENGTH):
            return len(unit)
    return 0


def _cut_repeat(words: list[str], index: int, units: list[list[str]]) -> int:
    """The number of words from `index` if they start a unit and the response ends there."""
    left = len(words) - index
    is_cut = any(
        left <= len(unit)
        and unit[left - 1].startswith(words[-1])
        and unit[: left - 1] == words[index:-1]
        for unit in units
    )
    return left if is_cut else 0


def _units(prompt: str, keywords: Sequence[str]) -> list[list[str]]:
    """The atoms of the whole prompt, then of each of its sentences, longest first."""
    folded = fold(prompt)
    whole = _ATOM.findall(folded)
    if not whole or is_echo(whole, keywords):
        return []
    pieces = sorted(map(_ATOM.findall, _PROMPT_BREAK.split(folded)), key=len, reverse=True)
    # A line of bare keywords is left for `is_echo`, which has a flag for it.
    return [
        whole,
        *(
            piece
            for piece in pieces
            if 1 < len(piece) < len(whole) and not is_echo(piece, keywords)
        ),
    ]


def is_echo(words: Sequence[str], keywords: Sequence[str]) -> bool:
    """Whether some atoms are only uninflected keywords, with "and" at most before a list's last."""
    if not words or not keywords:
        return False
    listed = fold(" ".join(keywords)) + " and"
    if words[0] not in listed or words[-1] not in listed:
        return False
    wanted = [atoms(keyword) for keyword in keywords]
    vocabulary = {atom for keyword in wanted for atom in keyword}
    if not vocabulary.issuperset(word for word in words if word != "and"):
        return False
    if "and" in vocabulary:
        return True
    seen: set[str] = set()
    for index, word in enumerate(words):
        if word != "and":
            seen.add(word)
            continue
        if not seen or not any(
            list(words[index + 1 : index + 1 + len(last)]) == last
            and (index + 1 + len(last) == len(words) or seen.union(last) == vocabulary)
            for last in wanted
        ):
            return False
    return True
