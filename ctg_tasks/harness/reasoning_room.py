"""Higher token limits for a model whose chat template or answers show that it reasons."""

import logging
from collections.abc import Callable

from msgspec import structs

from ctg_tasks.core.completion import Completion, Usage
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.reading import read
from ctg_tasks.extraction.turn import outside_reasoning
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.harness.backends.server import FIRST_PROMPTS, BadRequestError
from ctg_tasks.harness.request import OurRequest, samples_together
from ctg_tasks.text.endings import ends_in_a_loop, looks_cut_off

logger = logging.getLogger(__name__)

# Limits that the context sets are rounded down to this, since a batch needs equal limits.
_LIMIT_STEP = 256

Complete = Callable[[list[OurRequest]], list[Completion]]
LookUp = Callable[[OurRequest], Completion | None]


def with_room_to_reason(
    complete: Complete,
    requests: list[OurRequest],
    abilities: Abilities,
    look_up: LookUp | None = None,
) -> list[Completion]:
    """Completes the requests, with more tokens for those on which the model reasons.

    A request that is sure to need them gets them at once. Any other is tried at its usual limit,
    and again if it runs out while reasoning. Its `token_limit` is changed to what it got.
    """
    cached: dict[int, Completion] = {}
    # Which limit a server is asked with first depends on the other requests, so both are looked up.
    if abilities.is_server and look_up:
        answers = (cached_answer(request, look_up, abilities) for request in requests)
        cached = {number: answer for number, answer in enumerate(answers) if answer}
    done = dict(cached)

    def ask(numbers: list[int]) -> None:
        if numbers := [n for n in numbers if n not in done]:
            done.update(zip(numbers, complete([requests[n] for n in numbers]), strict=True))

    # A server charges for each try, so its first unfiltered prompt speaks for the rest.
    first: list[int] = []
    if abilities.is_server and requests[0].reasoning_tokens:
        for group in samples_together(requests)[:FIRST_PROMPTS]:
            start = first[-1] + 1 if first else 0
            ask(first := list(range(start, start + len(group))))
            if not all(done[n].refused for n in first):
                break
    always_reasons = any(_shows_reasoning(done[n]) for n in first)

    def is_sure_to_reason(request: OurRequest) -> bool:
        return request.reasoning_tokens > 0 and (always_reasons or _opens_reasoning(request))

    numbered = [(n, request) for n, request in enumerate(requests) if n not in cached]
    ask([n for n, request in numbered if not is_sure_to_reason(request)])
    need_more = [
        n for n, request in numbered if n not in done or _ran_out(request, done[n], abilities)
    ]
    if need_more:
        limits = [requests[n].token_limit for n in need_more]
        longer = _complete_with_more_tokens(complete, [requests[n] for n in need_more], abilities)
        for n, limit, second in zip(need_more, limits, longer, strict=True):
            done[n] = _after_running_out(second, done.get(n), limit)
    return [done[number] for number in range(len(requests))]


def cached_answer(request: OurRequest, look_up: LookUp, abilities: Abilities) -> Completion | None:
    """The request's answer, if no try is left to pay for. It then has the limit that it got."""
    first, usual = look_up(request), request.token_limit
    if not request.reasoning_tokens or (first and not _ran_out(request, first, abilities)):
        return first
    request.set_token_limit(_higher_limit(request, usual, request.reasoning_tokens, abilities))
    if second := look_up(request):
        return _after_running_out(second, first, usual)
    request.set_token_limit(usual)
    return None


def _after_running_out(second: Completion, first: Completion | None, limit: int) -> Completion:
    """The second try, with the cost of any first. That is known even if a server did not say."""
    if first is None or first.usage == second.usage:  # with no more room, the cache gave it again
        return second
    reported = {name: n for name, n in structs.asdict(first.usage).items() if n is not None}
    generated = reported.get("completion_tokens", limit)
    usage = structs.replace(Usage(generated, second.usage.prompt_tokens, generated), **reported)
    return second.after(first.replace(usage=usage))


def _higher_limit(request: OurRequest, usual: int, most_extra: int, abilities: Abilities) -> int:
    limit = usual + min(request.reasoning_tokens, most_extra)
    room = abilities.room_after(request.prompt)
    return limit if room is None or room >= limit else max(usual, room // _LIMIT_STEP * _LIMIT_STEP)


def _complete_with_more_tokens(
    complete: Complete, requests: list[OurRequest], abilities: Abilities
) -> list[Completion]:
    """A server's highest limit is not known, so the extra tokens are halved until it accepts."""
    usual_limits = [request.token_limit for request in requests]
    most_extra = max(request.reasoning_tokens for request in requests)
    while True:
        for request, usual in zip(requests, usual_limits, strict=True):
            request.set_token_limit(_higher_limit(request, usual, most_extra, abilities))
        most = max(request.token_limit for request in requests)
        logger.warning("The model reasons, so %d prompts get up to %d tokens.", len(requests), most)
        try:
            return complete(requests)
        except BadRequestError:
            if most_extra == 0:
                raise
            most_extra = most_extra // 2 if most_extra > _LIMIT_STEP else 0


def _opens_reasoning(request: OurRequest) -> bool:
    return isinstance(request.prompt, str) and opens_reasoning(request.prompt)


def _shows_reasoning(completion: Completion) -> bool:
    has_counted = any(usage.reasoning_tokens for usage in completion.usages)
    if completion.starts_in_reasoning or completion.reasoning or has_counted:
        return True
    text = completion.text
    has_no_tag = outside_reasoning(text, False)[0] == [(0, len(text))]
    if has_no_tag and ends_in_a_loop(text):
        return False  # a loop only looks like thinking
    reading = read(completion)  # a server may leave out the tag that its template opened
    steps = {removal.step for removal in reading.removed}
    return "unfinished_reasoning" in reading.flags or bool(steps & {"reasoning", "thinking"})


def _ran_out(request: OurRequest, completion: Completion, abilities: Abilities) -> bool:
    """Whether a completion that may get more tokens reached its limit while reasoning."""
    if not request.reasoning_tokens:
        return False
    text, cut_off = completion.text, completion.cut_off
    if cut_off is None:
        if abilities.is_server and not text.strip():
            return True  # that is all that lm-eval's own API back ends show of reasoning
        _, is_still_reasoning = outside_reasoning(text, _opens_reasoning(request))
        cut_off = is_still_reasoning or looks_cut_off(text, request.token_limit)
    return cut_off and (_shows_reasoning(completion) or _opens_reasoning(request))
