"""Other spellings of the same word: British and American, and CommonGen's faulty lemmas."""

import re
from functools import cache

from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import word_set

# What breame's list lacks, the American spelling first.
_MORE_PAIRS = """
    donut/doughnut mom/mum mommy/mummy whiskey/whisky barbecue/barbeque caddy/caddie pajama/pyjama
    skillful/skilful toward/towards curb/kerb check/cheque story/storey racket/racquet
    licorice/liquorice specialty/speciality willful/wilful mollusk/mollusc carburetor/carburettor
"""
# The British word has only one of these words' senses: "storey" is no answer for "story".
_ONE_WAY = word_set("story check draft mommy")
# breame pairs these with what is mostly another word.
_MISPAIRED = word_set("philtre groyne tranquilly gauge prologue")
_IZE = re.compile(r"(?<=[a-z]{3})([iy])([sz])(e|er|ation)$")
_SHORTEST_PART = 3

# CommonGen's lemmatiser cut these words short; the prompts keep them as published.
FAULTY_LEMMAS = {
    "bobsle": "bobsled",
    "sle": "sled",
    "swinge": "swing",
    "woode": "wooded",
    "redheade": "redheaded",
    "multicolore": "multicolored",
}


def spellings(word: str) -> set[str]:
    """A word and its British or American spellings: "color" and "colour"."""
    others = _other_spellings()
    found = {word, *others.get(word, ())}
    # Compounds, such as "fiberglass". A wrong cut gives a string that is no word, and does no harm.
    for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1):
        head, tail = word[:cut], word[cut:]
        found.update(other + tail for other in others.get(head, ()))
        found.update(head + other for other in others.get(tail, ()))
    if match := _IZE.search(word):
        other = f"{word[: match.start()]}{match[1]}{'s' if match[2] == 'z' else 'z'}{match[3]}"
        if match[2] == "z" or lexicon.lemmas(other):  # "-ize" can always be "-ise"; not the reverse
            found.add(other)
    return found


@cache
def _other_spellings() -> dict[str, set[str]]:
    """Map each American spelling to its British ones, and each British one to its American."""
    listed = [(american, british) for british, american in BRITISH_ENGLISH_SPELLINGS.items()]
    others: dict[str, set[str]] = {}
    for american, british in [*listed, *(pair.split("/") for pair in _MORE_PAIRS.split())]:
        if british not in _MISPAIRED:
            others.setdefault(british, set()).add(american)
            if american not in _ONE_WAY:
                others.setdefault(american, set()).add(british)
    return others
