"""Pieces of regular expression for the way models talk about a task, all in lower case."""

import re

from ctg_tasks.text.patterns import any_of

ORDINAL = any_of(
    r"\d{1,2}(?:st|nd|rd|th)", "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
)
CARDINAL = r"(?:\d{1,4}|one|two|three|four|five|six|seven|eight|nine|ten)"
PIECE = any_of(
    "sentences?|story|stories|tale|paragraph|passage|narrative|poem|dialogue",
    "version|example|attempt|response|answer",
)
COMPOSE = any_of(
    "generate|create|write|construct|compose|craft|produce|make|form|formulate|build",
    "come up with|think of|put together|provide|give you",
)
USES = any_of(
    "uses?|contains?|includes?|incorporates?|mentions?|features?|has|have|meets?|satisf(?:y|ies)",
    "follows?|fulfill?s?|maintains?|adheres?|combines?",
)
QUOTED_WORD = r"[\"'][\w-]{1,30}(?: [\w-]{1,30})?[,.]?[\"']"
WORD_LIST = any_of(rf"{QUOTED_WORD},? (?:and |or |before )?{QUOTED_WORD}", r"\w+, \w+,(?: and)? \w")
GIVEN_WORDS = any_of(
    r"key ?words?|constraints?",
    r"(?:given|provided|specified|required|requested|listed|target) (?:words?|concepts?|terms)",
    r"(?:words|concepts|terms) (?:you (?:\w+ )?)?(?:provided|given|gave|listed|specified)",
    r"(?:these|those|the following|all the|all \w+) concepts",
    rf"(?:words|concepts):? {WORD_LIST}",
)

_TASK = re.compile(
    any_of(
        rf"\b{GIVEN_WORDS}",
        r"\b(?:dependency relation|word count|as (?:you )?requested)\b",
        r"\b(?:given|specified|required|requested) (?:order|criteria|requirements?)\b",
        r"\byour (?:request|criteria|requirements?|instructions?|prompt|specifications)\b",
        rf"\ball (?:of )?(?:the |these |those |your )?(?:{CARDINAL} )?words\b",
        rf"\b(?:word|concept):? {QUOTED_WORD}",
        rf"{QUOTED_WORD},? (?:and |or |(?:comes |appears )?before )?{QUOTED_WORD}",
        rf"\b(?:{ORDINAL} sentence|sentence (?:number )?{CARDINAL}|\d+ words)\b",
        rf"\bsentence (?:\w+ ){{0,3}}(?:with|using|from|{USES}) {WORD_LIST}",
    )
)


def mentions_the_task(text: str) -> bool:
    """Whether a text speaks of keywords, constraints or the request. Alone, that proves nothing."""
    return _TASK.search(text) is not None
