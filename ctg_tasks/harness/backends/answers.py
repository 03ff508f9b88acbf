"""Our requests, and their answers in lm-eval's cache."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
from lm_eval.api.instance import Instance
from lm_eval.api.model import CacheHook, CachingLM, hash_args

from ctg_tasks.core.completion import Completion
from ctg_tasks.extraction.generation import Generation

_LIMITS = "ctg-token-limits"
_METHOD = "generate_until"
_AT_A_TIME = 512

Generate = Callable[[list[Any]], list[Any]]


class OurRequest(Instance):  # type: ignore[misc]
    """A request of one of our tasks. It may get `room` more tokens, if the model reasons.

    If it is too long even with a limit of `gives_up_at`, its answer is `OUTGROWN`, and no error.
    """

    room = 0
    gives_up_at = 0


OUTGROWN = Completion(finish_reason="outgrown")


def routed(requests: list[Any], for_ours: Generate, for_others: Generate) -> list[Any]:
    ours = [request for request in requests if isinstance(request, OurRequest)]
    others = [request for request in requests if not isinstance(request, OurRequest)]
    own, other = iter(for_ours(ours) if ours else ()), iter(for_others(others) if others else ())
    return [next(own if isinstance(request, OurRequest) else other) for request in requests]


class Answers:
    """One model's part of a cache. lm-eval's own key is only the prompt and the settings."""

    def __init__(self, database: Any, model: str = "") -> None:
        self._database, self._model = database, model
        self._used: set[str] = set()

    def __setitem__(self, key: str, answer: Any) -> None:
        self._used.add(self._model + key)
        self._database[self._model + key] = msgspec.to_builtins(Completion.of(answer))

    def limits(self, requests: list[Any]) -> set[int]:
        """The token limits under which these may have been answered."""
        asked = (request.args[1].get("max_gen_toks", 0) for request in requests)
        return {*self._database.get(self._model + _LIMITS, ()), *asked}

    def find(self, arguments: tuple[Any, ...], limits: set[int]) -> Any:
        """The answer to them, or a greedy one that ended by itself under a lower limit."""
        prompt, settings = arguments
        wanted = settings.get("max_gen_toks", 0)
        for limit in sorted(limits, reverse=True) * (not settings.get("do_sample")):
            key = self._model + hash_args(_METHOD, (prompt, {**settings, "max_gen_toks": limit}))
            if limit > wanted or (found := self._database.get(key)) is None:
                continue
            found = _from_cache(found)
            was_sampled = found.request is not None and "temperature" in found.request.rejected
            if limit == wanted or (found.cut_off is False and not was_sampled):
                self._used.add(key)
                return found
        return None

    def completed(self, generate: Generate, requests: list[Any]) -> list[Any]:
        """`generate` for only the requests that have no answer yet."""
        self._database[self._model + _LIMITS] = limits = self.limits(requests)
        known = [self.find(request.args, limits) for request in requests]
        unknown = [request for request, found in zip(requests, known, strict=True) if found is None]
        new = iter(generate(unknown) if unknown else ())
        return [next(new) if answer is None else answer for answer in known]

    @contextmanager
    def filled_by(self, lm: Any) -> Iterator[None]:
        stock, lm.cache_hook = lm.cache_hook, CacheHook(None)
        lm.cache_hook.dbdict = self
        try:
            yield
        finally:
            lm.cache_hook = stock
            self._database.commit()

    def forget(self) -> None:
        """Those that this run got or used. Another run's may still be needed to resume it."""
        table, keys = self._database.tablename, json.dumps(sorted(self._used))
        statement = f'DELETE FROM "{table}" WHERE key IN (SELECT value FROM json_each(?))'
        self._database.conn.execute(statement, (keys,))
        self._database.commit()


def _from_cache(value: object) -> Completion:
    if isinstance(value, Generation):
        return value.upgraded()
    return msgspec.convert(value, Completion) if isinstance(value, dict) else Completion.of(value)


class OneModelsCache(CachingLM):  # type: ignore[misc]
    """A file that is named after the model's weights, so that its keys need not be."""

    def __init__(self, lm: Any, file: str, model_args: Mapping[str, Any]) -> None:
        super().__init__(lm, file)
        self.answers, self.model_args = Answers(self.dbdict), model_args


def resumably(lm: Any, requests: list[Any]) -> list[Any]:
    """For lm-eval's own back ends: some cache nothing until they have answered every request."""
    answers = []
    for start in range(0, len(requests), _AT_A_TIME):
        part = requests[start : start + _AT_A_TIME]
        for request, answer in zip(part, lm.generate_until(part), strict=True):
            answers.append(_with_ending(lm, Completion.of(answer), request.args[1]["max_gen_toks"]))
            lm.cache_hook.add_partial(_METHOD, request.args, answers[-1])
    return answers


def _with_ending(lm: Any, answer: Completion, limit: int) -> Completion:
    """A local engine's answer that is well short of the limit ended by itself."""
    sees_all = hasattr(lm, "tok_encode") and not hasattr(lm, "base_url")
    if not sees_all or getattr(lm, "think_end_token", None) is not None or not answer.text.strip():
        return answer
    is_short = len(lm.tok_encode(answer.text)) < 0.8 * limit
    return answer.replace(finish_reason="stop") if is_short else answer
