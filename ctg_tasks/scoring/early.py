"""When generation can stop: once the opening that a task judges is written.

The opening is the shortest start of a response that is enough. So a back end that stops there and
one that runs on are judged on the same text.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.generation import Facts, Generation, facts_of, with_facts
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.reading import may_be_working, read_for
from ctg_tasks.extraction.response import Text
from ctg_tasks.extraction.talk import talk_in
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.tasks.item import JUDGED, sentences_seen

# Where a sentence or a line may have ended, which only the next character shows.
_BREAK = re.compile(r"""[.!?]["”’')*_]*(?=\s)|(?<=\S)(?=[ \t]*[\r\n])""")
# A response that has no opening after so many more breaks is judged whole.
_PATIENCE = 40
# A line of up to this many sentences may still turn out to be a lead-in.
_LONGEST_LEAD_IN = 4

Tags = Mapping[str, str | int]


def judged_sentences(rule: Constraint, tags: Tags) -> int | None:
    """How many of an opening's sentences a rule is checked on. None where more change nothing."""
    return int(tags[JUDGED]) if JUDGED in tags and rule.deciding_sentence is None else None


def judged_part(response: str, request: Request, tags: Tags) -> str:
    return (opening_of(response, request, int(tags[JUDGED])) if JUDGED in tags else "") or response


def opening_of(response: str, request: Request, judged: int) -> Generation | None:
    """None while more text could matter."""
    facts, seen = facts_of(response), 2 if request.one_sentence else sentences_seen(judged)
    in_reasoning = bool(facts.in_reasoning or opens_reasoning(request.prompt))
    spans, _ = outside_reasoning(response, in_reasoning)
    ends = dict.fromkeys(end.end() for span in spans for end in _BREAK.finditer(response, *span))
    for end in islice(ends, seen - 1, seen + _PATIENCE):
        if _is_enough(response[:end], in_reasoning, request, seen):
            return with_facts(response[:end], facts._replace(cut_off=False))
    return None


@lru_cache(maxsize=4096)  # a response that grows is asked about again and again
def _is_enough(start: str, in_reasoning: bool, request: Request, seen: int) -> bool:
    text = read_for(with_facts(start, Facts(in_reasoning)), request, True, DEFAULT_PARSER)
    steps = {removal.step for removal in text.removed}
    if "thinking" in steps:  # untagged, so what seems to be the answer may be another draft
        return False
    if request.one_sentence:  # the first paragraph is the answer, if the next has not replaced it
        return "extra" in steps and not may_be_working(text)
    is_long = len(text.sentences) >= seen and "refusal" not in text.flags
    return is_long and not _may_lead_in(text, request)


def _may_lead_in(text: Text, request: Request) -> bool:
    if "\n" in text.answer or len(text.sentences) > _LONGEST_LEAD_IN:
        return False
    first = talk_in(text.answer[: text.sentences[0].end], request)
    # Talk that was removed from this same line may go on.
    start = text.raw_span(0, 1)[0]
    line = text.raw.rfind("\n", 0, start)
    follows_talk = any(line + 1 < r.end <= start for r in text.removed if r.step != "reasoning")
    may_be_talk = (first.speaks or first.cues or first.is_small) and not first.narrates
    return bool(follows_talk or may_be_talk)
