"""When generation can stop: once the opening that a task judges is written.

The opening is the shortest start of a response that is enough. So a back end that stops there and
one that runs on are judged on the same text.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.completion import Completion
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.reading import may_work_up_to_an_answer, read_for
from ctg_tasks.extraction.response import Text
from ctg_tasks.extraction.talk import talk_in
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.tasks.item import JUDGED, SEEN, sentences_seen

# Where a sentence or a line may have ended, which only the next character shows.
_BREAK = re.compile(r"""[.!?]["”’')*_]*(?=\s)|(?<=\S)(?=[ \t]*[\r\n])""")
# A response that has no opening after so many more breaks is judged whole.
_MOST_EXTRA_BREAKS = 40
# A line of up to this many sentences may still be a lead-in, such as "Sure! Here is a story."
_LONGEST_LEAD_IN = 4

Tags = Mapping[str, str | int]


def judged_sentences(rule: Constraint, tags: Tags) -> int | None:
    """The number of sentences to check the rule on, or None if the text need not be cut."""
    is_reply_with_keywords = rule.one_sentence and SEEN in tags  # they may be in any sentence
    needs_cut = rule.deciding_sentence is None or is_reply_with_keywords
    return int(tags[JUDGED]) if JUDGED in tags and needs_cut else None


def judged_part(completion: Completion, request: Request, tags: Tags) -> Completion:
    """The completion's opening, if the task judges only that and it is complete. Else all of it."""
    opening = opening_of(completion, request, int(tags[JUDGED])) if JUDGED in tags else None
    if opening is None:
        return completion
    return completion.replace(text=opening, finish_reason="stop")


def opening_of(completion: Completion, request: Request, judged: int) -> str | None:
    """The shortest start of the text that settles `judged` sentences. None if none does yet."""
    text = completion.text
    # One sentence is known to be the answer only once another has followed it.
    needed = 2 if request.one_sentence else sentences_seen(judged)
    in_reasoning = bool(completion.starts_in_reasoning or opens_reasoning(request.prompt))
    spans, _ = outside_reasoning(text, in_reasoning)
    breaks = dict.fromkeys(found.end() for span in spans for found in _BREAK.finditer(text, *span))
    for end in islice(breaks, needed - 1, needed + _MOST_EXTRA_BREAKS):
        if _is_enough(text[:end], in_reasoning, request, needed):
            return text[:end]
    return None


@lru_cache(maxsize=4096)  # a completion that grows is asked about again and again
def _is_enough(start: str, in_reasoning: bool, request: Request, needed: int) -> bool:
    """Whether no later text could change how `start` is read."""
    completion = Completion(start, starts_in_reasoning=in_reasoning)
    text = read_for(completion, request, True, DEFAULT_PARSER)
    if request.is_reply:  # lines without a full stop may yet prove to be a letter's head
        return len(text.sentences) >= needed and "unfinished" not in text.flags
    steps = {removal.step for removal in text.removed}
    if "thinking" in steps:  # after reasoning without tags, the answer may be just a draft
        return False
    if request.one_sentence:  # the first paragraph is the answer, if the next has not replaced it
        return "extra" in steps and not may_work_up_to_an_answer(text)
    is_long = len(text.sentences) >= needed and "refusal" not in text.flags
    return is_long and not _may_lead_in(text, request)


def _may_lead_in(text: Text, request: Request) -> bool:
    """Whether the answer so far is one short line that could still prove to be a lead-in."""
    if "\n" in text.answer or len(text.sentences) > _LONGEST_LEAD_IN:
        return False
    first = talk_in(text.answer[: text.sentences[0].end], request)
    # If the model's talk to the user was removed from this same line, the rest may be talk too.
    start = text.raw_span(0, 1)[0]
    line = text.raw.rfind("\n", 0, start)
    follows_talk = any(line + 1 < r.end <= start for r in text.removed if r.step != "reasoning")
    may_be_talk = (first.speaks or first.cues or first.is_small_talk) and not first.narrates
    return bool(follows_talk or may_be_talk)
