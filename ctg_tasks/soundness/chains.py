"""A chain of noun phrases: "The villa, the hammock, the tidy, and the villa."

Each phrase, or link, is likely after the last, so the test of English passes such a chain, and a
model in training soon learns to write nothing else.
"""

import re
from itertools import pairwise

from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import word_set
from ctg_tasks.text.words import answer_words

_LINK_END = re.compile(r"[,;:] | (?=and (?:the|an?) )")
_ARTICLES = word_set("the a an")
_BEFORE_A_NOUN = _ARTICLES | word_set("his her its their my our your of")
_REMARK_OPENERS = word_set("they these are were")


def is_a_chain(sentence: str) -> bool:
    """Whether a sentence is noun phrases between commas, with no verb that joins them up."""
    if sentence.count(",") < 2:
        return False
    parts = [words for words in map(answer_words, _LINK_END.split(sentence)) if words]
    links = [words[1:] if words[0] == "and" and len(words) > 1 else words for words in parts]
    verbless = [index for index, link in enumerate(links) if not _has_a_verb(link)]
    if _is_a_list_with_a_remark(links, verbless):
        return True
    later_with_articles = [link for link in links[1:] if link[0] in _ARTICLES]
    if len(verbless) < 2 or len(later_with_articles) < 2:
        return False
    if len(verbless) == len(links) or any(_is_a_verb_as_a_noun(links[i]) for i in verbless):
        return True
    repeats_a_noun = any(
        links[index][0] in _ARTICLES and links[index][-1] in later
        for index in verbless
        for later in links[index + 1 :]
    )
    has_a_conjunction = any(words[0] in ("and", "or") for words in parts)
    return repeats_a_noun or (verbless[:3] == [0, 1, 2] and not has_a_conjunction)


def _is_a_list_with_a_remark(links: list[list[str]], verbless: list[int]) -> bool:
    """Whether a remark follows a list after a comma: "Inn, the harp, the urn, they are nice."

    After a plural, the list may only say who they are: "The twins, the boy and the girl, were".
    """
    # The remark is the first link with a verb, and a list takes three links before it.
    remark = next((index for index in range(len(links)) if index not in verbless), 0)
    is_a_list = remark > 2 and any(link[0] == "the" for link in links[1:remark])
    return is_a_list and links[remark][0] in _REMARK_OPENERS and not links[0][-1].endswith("s")


def _is_a_verb_as_a_noun(link: list[str]) -> bool:
    """Whether a link is "the" and a verb's base form, as "the misplace". "The wounded" is not."""
    lemmas = lexicon.lemmas(link[-1]) if link[:-1] == ["the"] else {}
    return lemmas.keys() == {"VERB"} and link[-1] in lemmas["VERB"]


def _has_a_verb(link: list[str]) -> bool:
    """Whether a link of two words or more has a possible verb, not after "the" or the like."""
    return len(link) > 1 and any(
        not lexicon.lemmas(word).keys().isdisjoint(("VERB", "AUX")) or word.endswith(("'re", "n't"))
        for before, word in pairwise(["", *link])
        if before not in _BEFORE_A_NOUN and not before.endswith("'s")
    )
