"""Text that can keep a constraint without saying anything: loops, word lists and filler."""

import re
from itertools import pairwise

from ctg_tasks.core.verdict import FILLER, LOOP, WORD_LIST
from ctg_tasks.extraction.response import Text
from ctg_tasks.soundness.chains import is_a_chain
from ctg_tasks.soundness.loops import is_a_loop, starts_to_loop
from ctg_tasks.soundness.vocabulary import FUNCTION_WORDS
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.words import answer_words

# No human or model sentence of CommonGen's 6,818 has so few distinct words.
_FEWEST_IN_A_CIRCLE, _MOST_DISTINCT_IN_A_CIRCLE = 9, 0.6
_CONSONANTS = frozenset("bcdfghjklmnpqrstvwxz")  # a vowel is a word in many languages
_SHARE_OF_FILLER = 0.4
# After these, a row of verbs is a sentence: "I eat and sleep and read and write."
_SUBJECT = re.compile(r"\b(?:I|[Ww]e|[Yy]ou|[Tt]hey|to) $")


def degeneracy_of(text: Text, is_opening: bool = False, english: bool = True) -> str | None:
    """The kind of emptiness that a response has, if any. Only a loop counts outside the answer.

    Without `english`, only the rules that hold in any language apply.
    """
    words = answer_words(text.answer)
    is_english_sentence = english and text.is_the_one_sentence_asked_for
    if is_a_loop(text) or (is_opening and starts_to_loop(text)):
        return LOOP
    if is_english_sentence and _goes_in_circles(words):
        return LOOP
    if "echo" in text.flags or _lists_keywords(text, words):
        return WORD_LIST
    if is_english_sentence and is_a_chain(text.answer):
        return WORD_LIST
    return FILLER if _is_filler(words) else None


def _goes_in_circles(words: list[str]) -> bool:
    """Whether one sentence goes round the same few words, which in time gives any order."""
    content = [word for word in words if word not in FUNCTION_WORDS]
    is_long = len(content) >= _FEWEST_IN_A_CIRCLE
    return is_long and len(set(content)) <= _MOST_DISTINCT_IN_A_CIRCLE * len(content)


def _lists_keywords(text: Text, words: list[str]) -> bool:
    """Whether most of an answer is a row of its keywords, with the same thing between each two."""
    answer, keywords = text.answer, text.trace.request.keywords
    if len(keywords) < 3:
        return False
    places = sorted({place for keyword in keywords for place in text.find(keyword)})
    gaps = {answer[one[1] : other[0]] for one, other in pairwise(places)}
    if len(places) < 3 or len(gaps) > 1:
        return False
    (gap,), start, end = gaps, places[0][0], places[-1][1]
    beside_the_row = len(words) - len(answer_words(answer[start:end]))
    is_long = len(places) > 3
    if gap == " ":  # side by side, the words may be a sentence: "Farmers feed dairy cows."
        is_shaped = answer[0].isupper() and is_finished(answer)
        return is_long and beside_the_row <= 1 and not is_shaped
    if len(answer_words(gap)) > 2 or _SUBJECT.search(answer, 0, start):
        return False
    return beside_the_row <= (len(words) / 2 if is_long else 0)


def _is_filler(words: list[str]) -> bool:
    """Whether stray letters make up much of an answer."""
    strays = sum(map(_CONSONANTS.__contains__, words))
    return strays > 1 and strays >= _SHARE_OF_FILLER * len(words)
