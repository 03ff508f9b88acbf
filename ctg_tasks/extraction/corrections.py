"""What a model says about its last answer, after it was told that this was wrong."""

import re

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.talk import count_true
from ctg_tasks.text.characters import fold
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.words import has_word

_ERROR = "(?:mistakes?|errors?|confusion|oversight|mix-?up|misunderstanding)"
_ADMITS_AN_ERROR = re.compile(
    any_of(
        r"\byou(?:'re| are)(?: \w+)? (?:right|correct)\b|\bapolog(?:y|ies|i[sz]e)\b|^(?:wh)?oops\b",
        rf"\bsorry,? (?:about|for) (?:that|(?:the|my) {_ERROR})|^my (?:{_ERROR}|bad)\b|^sorry\W*$",
        r"\bgood (?:catch|point)\b|\bthank(?:s| you) for (?:\w+ing (?:that|this|it|me)|the|your)\b",
        r"\blet(?: me|'s) (?:fix|correct|try|revise|redo|rewrite)\b",
        r"^(?:is|does) (?:this|that)(?: \w+)? (?:correct|right|better|work|ok(?:ay)?)\b",
    )
)
_SPEAKS_OF_A_FIX = re.compile(
    r"\b(?:wrong|incorrect|correct(?:ed|ly)?|fix(?:ed)?|previous(?:ly)?|moved|added|removed|now"
    rf"|miss(?:ed|ing)|forgot|left out|revised|adjusted|should have|{_ERROR})\b"
)
_NAMES_THE_TASK = re.compile(
    r"\b(?:(?:the|that|my|this) (?:\w+ )?(?:answer|response|word|version|attempt)|sentences?"
    r"|paragraphs?|constraints?|requirements?|instructions?)\b"
)
_ABOUT_A_CHARACTER = re.compile(r"\b(?:he|she|him|his|her|they|(?<!you )(?:said|asked)|replied)\b")
_QUOTED_WORD = re.compile(r"""(?<!\w)["']([\w-]{1,40})[,.]?["'](?!\w)""")
_COLON_BEFORE_THE_ANSWER = re.compile(r": (?=[A-Z\"])")
_MAX_SENTENCES_AT_AN_END = 6


def without_corrections(lines: list[Line], request: Request) -> list[Line]:
    """In a retry, drop the sentences at either end that apologise or say what was changed."""
    if not request.is_retry:
        return lines
    kept = list(lines)
    for is_top in (True, False):
        index = 0 if is_top else -1  # of the line, and of the sentence in it
        for _ in range(_MAX_SENTENCES_AT_AN_END):
            if not kept:
                return []
            line = kept[index]
            start, end = line.sentences()[index]
            if is_top and (colon := _COLON_BEFORE_THE_ANSWER.search(line.text, start, end)):
                end = colon.end()
            if not _is_about_the_correction(line.text[start:end], request):
                break
            kept[index] = line.part(end) if is_top else line.part(0, start)
            if not has_word(kept[index].text):
                del kept[index]
    return kept


def _is_about_the_correction(sentence: str, request: Request) -> bool:
    """Whether a sentence admits a mistake or has two weaker signs, and is not part of a story."""
    text = fold(sentence[:400]).strip()
    quotes_a_keyword = not {*_QUOTED_WORD.findall(text)}.isdisjoint(map(fold, request.keywords))
    rest = _QUOTED_WORD.sub("", text)
    if '"' in rest or _ABOUT_A_CHARACTER.search(rest):
        return False
    names_the_task = _NAMES_THE_TASK.search(rest)
    signs = count_true(quotes_a_keyword, names_the_task, _SPEAKS_OF_A_FIX.search(rest))
    return signs >= 2 or _ADMITS_AN_ERROR.search(rest) is not None
