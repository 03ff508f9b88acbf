"""lm-eval's cache of answers, whose key is the prompt with all its generation settings."""

from collections.abc import Mapping
from typing import Any

from lm_eval.api.model import hash_args

from ctg_tasks.extraction.generation import facts_of, text_of, with_facts
from ctg_tasks.harness.patches.generate_until import Generate

_LIMITS = "ctg-token-limits"
_METHOD = "generate_until"
_AT_A_TIME = 512


def cached_answer(cache: Mapping[str, Any], arguments: tuple[Any, ...], limits: set[int]) -> Any:
    """The answer to these arguments, or a greedy one that ended by itself under a lower limit."""
    prompt, settings, *rest = arguments
    if settings.get("do_sample") or rest:
        return None
    for limit in sorted((n for n in limits if n <= settings.get("max_gen_toks", 0)), reverse=True):
        found = cache.get(hash_args(_METHOD, (prompt, {**settings, "max_gen_toks": limit})))
        facts = facts_of(found)
        was_sampled = facts.reply is not None and "temperature" in facts.reply.rejected
        is_whole = facts.cut_off is False and not was_sampled
        if found is not None and (is_whole or limit == settings["max_gen_toks"]):
            return found
    return None


def limits_in(cache: Mapping[str, Any], requests: list[Any]) -> set[int]:
    return {
        *cache.get(_LIMITS, ()),
        *(request.args[1].get("max_gen_toks", 0) for request in requests),
    }


def reusing_whole_answers(lm: Any, generate: Generate, requests: list[Any]) -> list[Any]:
    """`generate` for the requests that a higher token limit could change."""
    if (cache := lm.cache_hook.dbdict) is None:
        return generate(requests)
    cache[_LIMITS] = limits = limits_in(cache, requests)
    known = [cached_answer(cache, request.args, limits) for request in requests]
    unknown = [request for request, answer in zip(requests, known, strict=True) if answer is None]
    new = iter(generate(unknown) if unknown else ())
    return [next(new) if answer is None else answer for answer in known]


def resumably(lm: Any, generate: Generate, requests: list[Any]) -> list[Any]:
    """For any back end: some cache nothing until they have answered every request."""
    answers = []
    for start in range(0, len(requests), _AT_A_TIME):
        part = requests[start : start + _AT_A_TIME]
        for request, answer in zip(part, generate(part), strict=True):
            answers.append(_with_ending(lm, text_of(answer), request.args[1]["max_gen_toks"]))
            lm.cache_hook.add_partial(_METHOD, request.args, answers[-1])
    return answers


def _with_ending(lm: Any, text: str, limit: int) -> str:
    """A local engine's answer that is well short of the limit ended by itself."""
    sees_all = hasattr(lm, "tok_encode") and not hasattr(lm, "base_url")
    if not sees_all or getattr(lm, "think_end_token", None) is not None or not text.strip():
        return text
    is_short = len(lm.tok_encode(text)) < 0.8 * limit
    return with_facts(text, facts_of(text)._replace(cut_off=False)) if is_short else text
