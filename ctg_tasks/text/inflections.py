"""The forms that count as a keyword: the dictionary's, and regular ones where it has none."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ctg_tasks.text import lexicon
from ctg_tasks.text.characters import fold
from ctg_tasks.text.patterns import word_set
from ctg_tasks.text.spellings import FAULTY_LEMMAS, spellings

# Forms with another root do not count for a word: "better" is no use of "good".
_SUPPLETIVE = word_set("better best worse worst more most less least")
# The dictionary also lists these as nouns or verbs, but "is" does not ask for "beings".
_NEVER_INFLECTED = word_set(
    "be am is are was were been being can could may might must shall should will would"
)
# Regular endings would turn these into other words: thing, shed, wed, its, herring.
_FUNCTION_WORDS = word_set(
    """a an the this that these those i me my we us our you your he him his she her it its they
    them their who what which and or nor but if as at by for from in of on to with so no not
    than then there here may might shall should would could ought"""
)
# Words that look like a regular form of a shorter word, and are not.
_LOOKALIKES = word_set(
    """awning bunting bushing ceiling herring inning legging morning pudding shilling darling
    lemming earring siding rugged ragged wicked crooked wretched jagged sacred naked hatred
    concerted storied moneyed gifted news riches besides sometimes species politics mumps
    yes"""
)
# Listed as comparatives, but in practice always derived nouns.
_AGENT_NOUNS = word_set("gamer flipper trimmer crosser sounder opener")
_MISSING_FORMS = {
    "person": ("people",),
    "penny": ("pence",),
    "ox": ("oxen",),
    "cherub": ("cherubim",),
    "seraph": ("seraphim",),
    "saute": ("sauteed", "sauteing"),
    "singe": ("singing",),  # CommonGen's lemma for it
}

_SHORT_SYLLABLE = re.compile(r"(?:^|[^aeiou]|qu)[aeiou][bdfgklmnprstvz]$")
_VOWEL_GROUP = re.compile(r"[aeiouy]+")


@lru_cache(maxsize=20_000)
def forms(keyword: str) -> frozenset[str]:
    """Every form that counts as a use of one word, in lower case: "ran" and "runs" for "run"."""
    word = fold(keyword).strip()
    found = {word}
    if word in _FUNCTION_WORDS or not (word.isascii() and word.isalpha()):
        return frozenset(found)
    for lemma in _headwords(word):
        for spelling in spellings(lemma):
            found |= _forms_of_lemma(spelling)
    return frozenset(found)


@lru_cache(maxsize=20_000)
def dictionary_forms(word: str, pos: str) -> frozenset[str]:
    """List the forms of each lemma that a word has as that part of speech. None is guessed."""
    word = fold(word)
    found = {word}
    if word not in _NEVER_INFLECTED:
        for lemma in lexicon.lemmas(word).get(pos, ()):
            if lemma == word or word not in _SUPPLETIVE:
                found |= _listed_forms(lemma).get(pos, frozenset())
    return frozenset(found)


def _headwords(word: str) -> set[str]:
    """Find the lemmas that a keyword means. A lemma means only itself: "ground" is not "grind"."""
    if word in FAULTY_LEMMAS:
        return {FAULTY_LEMMAS[word]}
    if word in _SUPPLETIVE or lexicon.inflections(word):
        return {word}
    return {lemma for found in lexicon.lemmas(word).values() for lemma in found} or {word}


def _listed_forms(lemma: str) -> dict[str, frozenset[str]]:
    listed = lexicon.inflections(lemma)
    return {pos: found - _SUPPLETIVE - _AGENT_NOUNS | {lemma} for pos, found in listed.items()}


def _forms_of_lemma(lemma: str) -> set[str]:
    """List the dictionary's forms of a lemma, and any regular ones that are not other words."""
    listed = _listed_forms(lemma)
    found = {lemma, *_MISSING_FORMS.get(lemma, ())}.union(*listed.values())
    if lemma.endswith(("ic", "ac")):  # the dictionary has "mimiced"
        found |= {lemma + "ked", lemma + "king"}
    if len(lemma) == 1 or (len(lemma) == 2 and listed):  # too short to guess from
        return found
    guesses = _regular_plurals(lemma)
    if len(lemma) == 2:  # "TV" has "TVs", but "hi" has no "his", and "ga" no "gas"
        nouns = {guess for guess in guesses if guess in lexicon.lemmas(guess).get("NOUN", ())}
        guesses -= nouns | _FUNCTION_WORDS
    elif "VERB" not in listed:
        guesses |= _regular_participles(lemma)
    return found | {guess for guess in guesses if not _is_another_word(guess, lemma)}


def _regular_plurals(lemma: str) -> set[str]:
    if lemma.endswith(("s", "x", "z", "ch", "sh")):
        return {lemma + "es"}
    if lemma[-1] == "y" and lemma[-2] not in "aeiou":
        return {lemma[:-1] + "ies"}
    plurals = {lemma + "s"}
    if lemma.endswith("o"):
        plurals.add(lemma + "es")
    if lemma.endswith("eau"):
        plurals.add(lemma + "x")
    if lemma.endswith("man"):
        plurals.add(lemma[:-2] + "en")
    if lemma.endswith(("arf", "lf", "leaf", "loaf", "knife", "wife")):
        plurals.add(lemma.removesuffix("e")[:-1] + "ves")
    return plurals


def _regular_participles(lemma: str) -> set[str]:
    """Guess the -ed and -ing forms of a word that the dictionary does not list as a verb."""
    if lemma.endswith("e"):
        keeps_e = lemma.endswith(("ee", "oe", "ye", "ie"))
        return {lemma + "d", lemma + "ing" if keeps_e else lemma[:-1] + "ing"}
    if lemma[-1] == "y" and lemma[-2] not in "aeiou":
        return {lemma[:-1] + "ied", lemma + "ing"}
    stems = {lemma}
    if _SHORT_SYLLABLE.search(lemma):
        doubled = lemma + lemma[-1]
        # In a longer word, doubling depends on the stress, which spelling does not show.
        stems = {doubled} if len(_VOWEL_GROUP.findall(lemma)) == 1 else {lemma, doubled}
    return {stem + ending for stem in stems for ending in ("ed", "ing")}


def _is_another_word(guess: str, lemma: str) -> bool:
    """Whether a guessed form belongs to another word: "cared" is not a form of "car"."""
    owners = {owner for found in lexicon.lemmas(guess).values() for owner in found}
    return guess in _LOOKALIKES or (lemma not in owners and bool(owners - {guess}))


def share_a_form(words: Iterable[str]) -> bool:
    """Whether one token could count for two of the words, as "saw" does for "see" and "saw"."""
    every_form = [form for word in words for form in forms(word)]
    return len(set(every_form)) < len(every_form)
