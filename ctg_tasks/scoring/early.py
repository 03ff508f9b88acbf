"""Tasks that judge only an answer's opening, so that generation can stop once it is written."""

import re
from collections.abc import Mapping

from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.extraction.generation import Generation, facts_of, with_facts
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.reading import may_be_working, read_for
from ctg_tasks.extraction.response import Text
from ctg_tasks.extraction.talk import talk_in
from ctg_tasks.tasks.item import JUDGED
from ctg_tasks.text.endings import is_finished

# Enough to see whether a speech tag continues the sentence before.
_WORDS_AHEAD = 5
# A line of up to this many sentences may still turn out to be a lead-in.
_LONGEST_LEAD_IN = 4
_BREAK = re.compile(r"[.!?\n]")


def judged_part(response: str, request: Request, tags: Mapping[str, str | int]) -> str:
    opening = opening_of(response, request, int(tags[JUDGED])) if JUDGED in tags else None
    return opening or response


def opening_of(response: str, request: Request, sentences: int) -> Generation | None:
    """The part of a response that decides its verdict, or None while more text could matter.

    A back end that stops at this point and one that runs on get the same verdict, since both
    are judged on this part.
    """
    if len(_BREAK.findall(response)) < sentences:
        return None
    text = read_for(response, request, True, DEFAULT_PARSER)
    end = (
        _end_of_answer(text) if request.one_sentence else _end_of_sentence(text, request, sentences)
    )
    if end is None:
        return None
    opening = with_facts(text.raw[:end], facts_of(response)._replace(cut_off=False))
    # Alone, an opening can read differently: its last sentence may look like a sign-off.
    alone = read_for(opening, request, True, DEFAULT_PARSER)
    return opening if _first(alone, sentences) == _first(text, sentences) else None


def _first(text: Text, count: int) -> list[list[str]]:
    return [[word.text for word in text.words_in(sentence)] for sentence in text.sentences[:count]]


def _end_of_answer(text: Text) -> int | None:
    """The first paragraph is the answer once the next one has not taken its place."""
    extra = next((removal for removal in text.removed if removal.step == "extra"), None)
    if extra is None or may_be_working(text):
        return None
    return extra.start if is_finished(extra.text) or "\n" in extra.text else None


def _end_of_sentence(text: Text, request: Request, number: int) -> int | None:
    if len(text.sentences) <= number or "refusal" in text.flags:
        return None
    is_past = len(text.sentences) > number + 1
    if not is_past and len(text.words_in(text.sentences[number])) < _WORDS_AHEAD:
        return None
    first = talk_in(text.answer[: text.sentences[0].end], request)
    may_be_talk = (first.speaks or first.cues or first.is_small) and not first.narrates
    # Talk that was removed from this same line may go on.
    may_be_talk = may_be_talk or bool(
        text.raw[: text.raw_span(0, 1)[0]].rpartition("\n")[2].strip()
    )
    if may_be_talk and "\n" not in text.answer and len(text.sentences) <= _LONGEST_LEAD_IN:
        return None
    return text.raw_span(*text.sentences[number - 1])[1]
