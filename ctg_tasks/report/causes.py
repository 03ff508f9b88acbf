"""Why an answer failed, in words that many failures share."""

import re
from functools import lru_cache

from ctg_tasks.metrics.outcomes import Outcome

# For the built-in kinds' reasons, with their quoted words left out.
_CAUSES = {
    r"(?:is|are|both) missing$": "a word is missing",
    r"is in sentences? ": "the word is in another sentence",
    r"^there is no sentence": "the story ends too soon",
    r"come in the order|first occurs before|of their own": "the words are in the wrong order",
    r"neither depends|share one": "the two words are not linked",
    r" depends on ": "the two words are linked in another way",
    r"^the answer uses": "a forbidden word is used",
}


def cause_of(outcome: Outcome) -> str:
    verdict = outcome.verdict
    while verdict.parts and verdict.usable:
        verdict = min(verdict.parts, key=lambda part: part.passed)
    length, wanted = verdict.measured.get("length"), verdict.measured.get("requested")
    if verdict.usable and isinstance(length, int) and isinstance(wanted, int):
        return f"the sentence is too {'short' if length < wanted else 'long'}"
    return _general(verdict.reason)


@lru_cache(maxsize=4096)
def _general(reason: str) -> str:
    blank = re.sub(r'"[^"]*"', '"…"', reason[:2000])
    known = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, blank))
    return next(known, None) or re.sub(r"\d+", "N", blank)[:120]
