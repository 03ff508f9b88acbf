"""Responses that give back what they were given: the prompt, or the bare keywords."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ctg_tasks.text.characters import fold
from ctg_tasks.text.lines import Line

_ATOM = re.compile(r"[^\W_]+")
_PROMPT_BREAK = re.compile(r"""\n|(?<=[.!?])["']? """)
_BREAK = re.compile(r"[\n.!?:]")
_REST_OF_SENTENCE = re.compile(r"""[.!?:"')\]*_]*""")
# A run this long is a repeat even with no punctuation after it.
_TELLING_LENGTH = 5


def atoms(text: str) -> list[str]:
    """The folded runs of letters and digits, which ignore quotes, case and spacing."""
    return _ATOM.findall(fold(text))


def may_repeat(opening: Sequence[str], prompt: str) -> bool:
    """A quick test that every one-sentence response holding a repeat of the prompt passes."""
    folded = fold(prompt)
    return all(atom in folded for atom in opening[:_TELLING_LENGTH])


def without_prompt(whole: Line, prompt: str, keywords: Sequence[str]) -> Line:
    """A response less each repeat of the prompt, or of one of its sentences."""
    units = _units(prompt, tuple(keywords))
    text = whole.text
    folded = fold(text)
    if not any(first in folded or first.startswith(folded) for first in units):
        return whole
    matches = list(_ATOM.finditer(text))
    words = [fold(match[0]) for match in matches]
    # A break before word i, and one after the last word.
    edges = [0, *(edge for match in matches for edge in match.span()), len(text)]
    dropped: list[tuple[int, int]] = []
    index, after_repeat = 0, True
    while index < len(words):
        size = 0
        if after_repeat or _BREAK.search(text, edges[2 * index], edges[2 * index + 1]):
            for unit in units.get(words[index], ()):
                last = index + len(unit)
                if words[index:last] == unit and (
                    last == len(words)
                    or (unit is units[""][0] and len(unit) >= _TELLING_LENGTH)
                    or _BREAK.search(text, edges[2 * last], edges[2 * last + 1])
                ):
                    size = len(unit)
                    break
            left = len(words) - index
            if not size and (after_repeat or left >= _TELLING_LENGTH):
                size = left if _is_cut_short(words, index, units) else 0
        after_repeat = size > 0
        if size:
            closing = _REST_OF_SENTENCE.match(text, matches[index + size - 1].end())
            dropped.append((matches[index].start(), closing.end() if closing else len(text)))
        index += size or 1
    return whole.without(dropped)


def _is_cut_short(words: list[str], index: int, units: dict[str, list[list[str]]]) -> bool:
    whole_words = len(words) - index - 1
    return any(
        whole_words < len(unit)
        and unit[whole_words].startswith(words[-1])
        and unit[:whole_words] == words[index:-1]
        for unit in units[""]
    )


@lru_cache(maxsize=256)
def _units(prompt: str, keywords: tuple[str, ...]) -> dict[str, list[list[str]]]:
    """The prompt and its sentences by first word, longest first; all of them under ""."""
    folded = fold(prompt)
    pieces = [_ATOM.findall(piece) for piece in _PROMPT_BREAK.split(folded)]
    # A line of bare keywords is left for `is_echo`, which has a flag for it.
    found = [piece for piece in pieces if len(piece) > 1 and not is_echo(piece, keywords)]
    whole = _ATOM.findall(folded)
    units: dict[str, list[list[str]]] = {"": []}
    if whole and not is_echo(whole, keywords):
        for unit in [whole, *sorted(found, key=len, reverse=True)]:
            units[""].append(unit)
            units.setdefault(unit[0], []).append(unit)
    return units


def is_echo(words: Sequence[str], keywords: Sequence[str]) -> bool:
    """Whether some atoms are only uninflected keywords, with "and" at most before a list's last."""
    if not words or not keywords:
        return False
    wanted = [atoms(keyword) for keyword in keywords]
    vocabulary = {atom for keyword in wanted for atom in keyword}
    if not vocabulary.issuperset(word for word in words if word != "and"):
        return False
    if "and" in vocabulary:
        return True
    # Between two of them stands a whole list, and after the last at most part of one.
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
