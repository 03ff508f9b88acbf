"""Room to reason, for a model whose template or answers show that it does."""

import logging
from typing import Any

from ctg_tasks.core.completion import Completion
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.reading import read
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.harness.backends.answers import Generate
from ctg_tasks.harness.backends.server import BadRequestError
from ctg_tasks.harness.patches.decoding import room_after
from ctg_tasks.text.endings import ends_in_a_loop, looks_cut_off

logger = logging.getLogger(__name__)

# Limits that the context sets are rounded down to this, since a batch needs equal ones.
_STEP = 256


def with_room_to_reason(lm: Any, generate: Generate, requests: list[Any]) -> list[Any]:
    """The answers. A request that got more tokens is changed to say so."""
    answers: dict[int, Any] = {}
    limits = [request.args[1].get("max_gen_toks", 0) for request in requests]

    def ask(numbers: list[int]) -> None:
        if numbers:
            answers.update(zip(numbers, generate([requests[n] for n in numbers]), strict=True))

    # A server charges for each try, so its first answer speaks for the rest.
    is_server = hasattr(lm, "base_url")
    ask([0] * (is_server and requests[0].room > 0))
    always = any(map(_shows_reasoning, answers.values()))
    sure = {n for n, r in enumerate(requests) if r.room and (always or _opens_reasoning(r))}
    ask([n for n in range(len(requests)) if n not in answers and n not in sure])
    again = [
        number
        for number, request in enumerate(requests)
        if number not in answers or (request.room and _ran_out(request, answers[number], is_server))
    ]
    share = 1.0
    while again:
        for number in again:
            prompt, settings = requests[number].args
            most = limits[number] + int(share * requests[number].room)
            if (fitting := room_after(lm, prompt)) is not None and fitting < most:
                most = max(limits[number], fitting // _STEP * _STEP)
            requests[number].arguments = prompt, settings | {"max_gen_toks": most}
        logger.warning("The model reasons, so %d prompts get up to %d tokens.", len(again), most)
        try:
            ask(again)
            break
        except BadRequestError:  # a server's limits are not known beforehand
            if not share:
                raise
            share = share / 2 if share * requests[again[0]].room > _STEP else 0
    return [answers[number] for number in range(len(requests))]


def _opens_reasoning(request: Any) -> bool:
    return isinstance(request.args[0], str) and opens_reasoning(request.args[0])


def _shows_reasoning(answer: Completion) -> bool:
    text = answer.text
    if answer.starts_in_reasoning or answer.reasoning or answer.usage.reasoning_tokens:
        return True
    if ends_in_a_loop(text) and outside_reasoning(text, False)[0] == [(0, len(text))]:
        return False  # with no tag, a loop only looks like thinking
    reading = read(answer)  # a server may leave out the tag that its template opened
    steps = {removal.step for removal in reading.removed}
    return "unfinished_reasoning" in reading.flags or bool(steps & {"reasoning", "thinking"})


def _ran_out(request: Any, answer: Completion, is_server: bool) -> bool:
    text, cut_off = answer.text, answer.cut_off
    if cut_off is None:
        if is_server and not text.strip():  # all that lm-eval's own back ends show of reasoning
            return True
        is_inside = outside_reasoning(text, _opens_reasoning(request))[1]
        cut_off = is_inside or looks_cut_off(text, request.args[1].get("max_gen_toks"))
    return cut_off and (_shows_reasoning(answer) or _opens_reasoning(request))
