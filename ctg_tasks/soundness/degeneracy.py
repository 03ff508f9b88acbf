"""Text that can keep a constraint without saying anything: loops, word lists and filler."""

import re
from itertools import pairwise

from ctg_tasks.core.verdict import FILLER, LOOP, WORD_LIST
from ctg_tasks.extraction.response import Text
from ctg_tasks.soundness.chains import is_a_chain
from ctg_tasks.soundness.loops import goes_in_circles, has_parallel_lines, is_a_loop, starts_to_loop
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.words import answer_words

_CONSONANTS = frozenset("bcdfghjklmnpqrstvwxz")  # a vowel is a word in many languages
_MIN_FILLER_SHARE = 0.4
_MAX_WORDS_IN_A_CODE = 20
# After these, a row of verbs is a sentence: "I eat and sleep and read and write."
_SUBJECT = re.compile(r"\b(?:I|[Ww]e|[Yy]ou|[Tt]hey|to) $")


def degeneracy_of(text: Text, is_opening: bool = False, english: bool = True) -> str | None:
    """The way in which a response is degenerate, if any. Only a loop counts outside the answer.

    `is_opening` says that the text is only a story's first sentences. Without `english`, only
    the rules that hold in any language apply.
    """
    words = answer_words(text.answer)
    is_english_sentence = english and text.is_the_one_sentence_asked_for
    is_reply = text.trace.request.is_reply
    is_repetitive = is_a_loop(text) or (is_opening and starts_to_loop(text))
    if is_repetitive and not (is_reply and has_parallel_lines(text)):
        return LOOP
    if is_english_sentence and goes_in_circles(words):
        return LOOP
    if "echo" in text.flags or _lists_keywords(text, words):
        return WORD_LIST
    if is_english_sentence and is_a_chain(text.answer):
        return WORD_LIST
    may_be_a_code = is_reply and len(words) <= _MAX_WORDS_IN_A_CODE  # "It is K 7 X P."
    return FILLER if _is_filler(words) and not may_be_a_code else None


def _lists_keywords(text: Text, words: list[str]) -> bool:
    """Whether most of an answer is its keywords, all joined alike: "dog then ball then throw"."""
    answer, keywords = text.answer, text.trace.request.keywords
    if len(keywords) < 3:
        return False
    spans = sorted({span for keyword in keywords for span in text.find(keyword)})
    gaps = {answer[end:start] for (_, end), (start, _) in pairwise(spans)}
    if len(spans) < 3 or len(gaps) > 1:
        return False
    (gap,) = gaps
    start, end = spans[0][0], spans[-1][1]
    words_outside_the_row = len(words) - len(answer_words(answer[start:end]))
    is_a_long_row = len(spans) > 3
    if gap == " ":  # side by side, the words may be a sentence: "Farmers feed dairy cows."
        looks_like_a_sentence = answer[0].isupper() and is_finished(answer)
        return is_a_long_row and words_outside_the_row <= 1 and not looks_like_a_sentence
    if text.trace.request.is_reply:  # a list may be just what was asked for: "Red, green, blue."
        return False
    if len(answer_words(gap)) > 2 or _SUBJECT.search(answer, 0, start):
        return False
    return words_outside_the_row <= (len(words) / 2 if is_a_long_row else 0)


def _is_filler(words: list[str]) -> bool:
    """Whether stray letters make up much of an answer."""
    strays = [word for word in words if word in _CONSONANTS]
    return len(strays) > 1 and len(strays) >= _MIN_FILLER_SHARE * len(words)
