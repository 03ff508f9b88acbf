"""What a model says about its last answer, after it was told that this was wrong."""

import re

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.text.characters import fold
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.words import has_word

_SLIP = "(?:mistakes?|errors?|confusion|oversight|mix-?up|misunderstanding)"
_OWNS_UP = re.compile(
    any_of(
        r"\byou(?:'re| are)(?: \w+)? (?:right|correct)\b|\bapolog(?:y|ies|i[sz]e)\b|^(?:wh)?oops\b",
        rf"\bsorry,? (?:about|for) (?:that|(?:the|my) {_SLIP})|^my (?:{_SLIP}|bad)\b|^sorry\W*$",
        r"\bgood (?:catch|point)\b|\bthank(?:s| you) for (?:\w+ing (?:that|this|it|me)|the|your)\b",
        r"\blet(?: me|'s) (?:fix|correct|try|revise|redo|rewrite)\b",
        r"^(?:is|does) (?:this|that)(?: \w+)? (?:correct|right|better|work|ok(?:ay)?)\b",
    )
)
_MENDS = re.compile(
    r"\b(?:wrong|incorrect|correct(?:ed|ly)?|fix(?:ed)?|previous(?:ly)?|moved|added|removed|now"
    rf"|miss(?:ed|ing)|forgot|left out|revised|adjusted|should have|{_SLIP})\b"
)
_NAMES_THE_TASK = re.compile(
    r"\b(?:(?:the|that|my|this) (?:\w+ )?(?:answer|response|word|version|attempt)|sentences?"
    r"|paragraphs?|constraints?|requirements?|instructions?)\b"
)
_OF_A_CHARACTER = re.compile(r"\b(?:he|she|him|his|her|they|(?<!you )(?:said|asked)|replied)\b")
_QUOTED_WORD = re.compile(r"""(?<!\w)["']([\w-]{1,40})[,.]?["'](?!\w)""")
_HANDOVER = re.compile(r": (?=[A-Z\"])")
_MOST_SENTENCES = 6


def without_corrections(lines: list[Line], request: Request) -> list[Line]:
    """The lines less the sentences at either end that own up, or say what was changed."""
    if not request.is_retry:
        return lines
    kept = list(lines)
    for end in (0, -1):
        for _ in range(_MOST_SENTENCES):
            if not kept or not (sentences := kept[end].sentences()):
                break
            line, (start, stop) = kept[end], sentences[end]
            if not end and (handover := _HANDOVER.search(line.text, start, stop)):
                stop = handover.end()
            if not _is_about_the_correction(line.text[start:stop], request):
                break
            kept[end] = line.part(0, start) if end else line.part(stop)
            if not has_word(kept[end].text):
                del kept[end]
    return kept


def _is_about_the_correction(sentence: str, request: Request) -> bool:
    text = fold(sentence[:400]).strip()
    quotes_a_keyword = not {*_QUOTED_WORD.findall(text)}.isdisjoint(map(fold, request.keywords))
    rest = _QUOTED_WORD.sub("", text)
    if '"' in rest or _OF_A_CHARACTER.search(rest):
        return False
    signs = (quotes_a_keyword, _MENDS.search(rest), _NAMES_THE_TASK.search(rest))
    return bool(_OWNS_UP.search(rest)) or sum(map(bool, signs)) > 1
