"""Completions in lm-eval's cache, each saved as soon as it is known."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
from lm_eval.api.model import CachingLM, hash_args

from ctg_tasks.core.completion import Completion
from ctg_tasks.extraction.generation import Generation

_LIMITS_KEY = "ctg-token-limits"


class CompletionCache:
    """One model's completions in a database that several models may share.

    lm-eval's key is only the prompt and the settings, so ours start with a `prefix` for the model.
    """

    def __init__(self, database: Any, prefix: str = "") -> None:
        self._database, self._prefix = database, prefix
        self._token_limits: set[int] = set(database.get(prefix + _LIMITS_KEY, ()))
        self._used_keys: set[str] = set()

    def get(self, prompt: Any, settings: dict[str, Any]) -> Completion | None:
        """The completion of this request, or a greedy one that ended by itself at a lower limit."""
        if settings.get("do_sample"):
            return None
        wanted = settings["max_gen_toks"]
        lower = sorted((limit for limit in self._token_limits if limit < wanted), reverse=True)
        for limit in (wanted, *lower):
            key = self._key(prompt, settings | {"max_gen_toks": limit})
            if (stored := self._database.get(key)) is None:
                continue
            completion = _decoded(stored)
            was_sampled = completion.request and "temperature" in completion.request.rejected
            if limit == wanted or (completion.cut_off is False and not was_sampled):
                self._used_keys.add(key)
                return completion
        return None

    def add_partial(self, method: str, arguments: tuple[Any, Any], response: object) -> None:
        """Saves a response. Back ends call their `cache_hook` by this name."""
        prompt, settings = arguments
        if (limit := settings.get("max_gen_toks", 0)) not in self._token_limits:
            self._token_limits = self._token_limits | {limit}  # a new set: threads may read it
            self._database[self._prefix + _LIMITS_KEY] = self._token_limits
        key = self._key(prompt, settings)
        self._used_keys.add(key)
        self._database[key] = msgspec.to_builtins(Completion.of(response))

    @contextmanager
    def filled_by(self, lm: Any) -> Iterator[None]:
        """Meanwhile, the back end saves its responses here."""
        stock_hook, lm.cache_hook = lm.cache_hook, self
        try:
            yield
        finally:
            lm.cache_hook = stock_hook
            self._database.commit()

    def forget_used(self) -> None:
        """Deletes what this run saved or read. Other entries may be needed to resume another."""
        table, keys = self._database.tablename, json.dumps(sorted(self._used_keys))
        statement = f'DELETE FROM "{table}" WHERE key IN (SELECT value FROM json_each(?))'
        self._database.conn.execute(statement, (keys,))
        self._database.commit()

    def _key(self, prompt: Any, settings: dict[str, Any]) -> str:
        return f"{self._prefix}{hash_args('generate_until', (prompt, settings))}"


def _decoded(stored: object) -> Completion:
    if isinstance(stored, dict):
        return msgspec.convert(stored, Completion)
    return stored.upgraded() if isinstance(stored, Generation) else Completion.of(stored)


class LMWithOwnCache(CachingLM):  # type: ignore[misc]
    """A back end with a cache file that is named after its weights, so keys need no prefix."""

    def __init__(self, lm: Any, file: str, model_args: Mapping[str, Any]) -> None:
        super().__init__(lm, file)
        self.cache, self.model_args = CompletionCache(self.dbdict), model_args
