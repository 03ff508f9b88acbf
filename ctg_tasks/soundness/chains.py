"""A chain of noun phrases: "The villa, the hammock, the tidy, and the villa."

Each link is likely after the last, so the test of English passes it, and a model in training soon
learns to write nothing else.
"""

import re
from itertools import pairwise

from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import word_set
from ctg_tasks.text.words import answer_words

_LINK_END = re.compile(r"[,;:] | (?=and (?:the|an?) )")
_ARTICLES = word_set("the a an")
_BEFORE_A_NOUN = _ARTICLES | word_set("his her its their my our your of")
_REMARKS = word_set("they these are were")
_SUBORDINATE = word_set("which who that")


def is_a_chain(sentence: str) -> bool:
    """Whether it has such links, and no verb, or grammar that does not join them up."""
    if sentence.count(",") < 2:
        return False
    parts = [words for words in map(answer_words, _LINK_END.split(sentence)) if words]
    links = [words[words[0] == "and" :] or words for words in parts]
    bare = [number for number, link in enumerate(links) if not _has_a_verb(link)]
    if _is_tagged(links, bare):
        return True
    if len(bare) < 2 or sum(link[0] in _ARTICLES for link in links[1:]) < 2:
        return False
    if all(number in bare or link[0] in _SUBORDINATE for number, link in enumerate(links)):
        return True
    if any(_is_a_verb_as_a_noun(links[number]) for number in bare):
        return True
    is_repeated = any(
        links[number][0] in _ARTICLES and links[number][-1] in later
        for number in bare
        for later in links[number + 1 :]
    )
    is_unjoined = bare[:3] == [0, 1, 2] and not any(words[0] in ("and", "or") for words in parts)
    return is_repeated or is_unjoined


def _is_tagged(links: list[list[str]], bare: list[int]) -> bool:
    """A list, and then a remark on it after a comma: "Inn, the harp, the urn, they are nice."

    After a plural, the list may only say who they are: "The twins, the boy and the girl, were".
    """
    end = next((number for number in range(len(links)) if number not in bare), 0)
    is_a_list = end > 2 and any(link[0] == "the" for link in links[1:end])
    return is_a_list and links[end][0] in _REMARKS and not links[0][-1].endswith("s")


def _is_a_verb_as_a_noun(link: list[str]) -> bool:
    """As in "the misplace". A participle may be one: "the wounded"."""
    lemmas = lexicon.lemmas(link[-1]) if link[:-1] == ["the"] else {}
    return lemmas.keys() == {"VERB"} and link[-1] in lemmas["VERB"]


def _has_a_verb(link: list[str]) -> bool:
    """In doubt it has, but not after an article or a possessive, nor in a link of one word."""
    return len(link) > 1 and any(
        not lexicon.lemmas(word).keys().isdisjoint(("VERB", "AUX")) or word.endswith(("'re", "n't"))
        for before, word in pairwise(["", *link])
        if before not in _BEFORE_A_NOUN and not before.endswith("'s")
    )
