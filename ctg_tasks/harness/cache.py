"""Completions in lm-eval's cache, each saved as soon as it is known."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import msgspec
from lm_eval.api.model import CachingLM, hash_args

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.generation import Generation

_LIMITS_KEY = "ctg-token-limits"
_SAVED_KEY = "ctg-saved-run"


class CompletionCache:
    """One model's completions in a database that several models may share.

    lm-eval's key is only the prompt and the settings, so ours start with a `prefix` for the model.
    """

    def __init__(self, database: Any, prefix: str = "") -> None:
        self._database, self._prefix = database, prefix
        self._token_limits: set[int] = set(database.get(prefix + _LIMITS_KEY, ()))
        self._used_keys: set[str] = set()
        # For an error that we explain, sqlitedict would log two stacks.
        logging.getLogger("sqlitedict.SqliteMultithread").disabled = True

    def get(self, prompt: Any, settings: dict[str, Any]) -> Completion | None:
        """The completion of this request, or a greedy one that ended by itself at a lower limit."""
        wanted = settings["max_gen_toks"]
        lower = sorted((limit for limit in self._token_limits if limit < wanted), reverse=True)
        for limit in (wanted, *lower):
            key = self._key(prompt, settings | {"max_gen_toks": limit})
            if (stored := self._database.get(key)) is None:
                continue
            completion = _decoded(stored)
            rejected = completion.request.rejected if completion.request else ()
            # The samples that ended within a lower limit are the short ones, and no fair draw.
            was_sampled = settings.get("do_sample") or "temperature" in rejected
            if limit == wanted or (completion.cut_off is False and not was_sampled):
                self._used_keys.add(key)
                return completion
        return None

    def add_partial(self, method: str, arguments: tuple[Any, Any], response: object) -> None:
        """Saves a response. Back ends call their `cache_hook` by this name."""
        prompt, settings = arguments
        key = self._key(prompt, settings)
        limit = settings.get("max_gen_toks", 0)
        self._used_keys.add(key)
        with _writing_to(self._database.filename):
            if limit not in self._token_limits:
                self._token_limits = self._token_limits | {limit}  # a new set: threads may read it
                self._database[self._prefix + _LIMITS_KEY] = self._token_limits
            self._database[key] = msgspec.to_builtins(Completion.of(response))

    def forget_used(self) -> None:
        """Deletes what this run saved or read. Other entries may be needed to resume another."""
        self._delete(self._used_keys)

    def mark_saved(self, command: str) -> None:
        """Notes that the entries which this run used are in a run that a command has saved."""
        with _writing_to(self._database.filename):
            self._database[_SAVED_KEY] = command, self._used_keys

    def saved_keys(self, unless_by: str | None) -> set[str]:
        """The entries that were marked as saved, and the mark, unless that command marked them."""
        command, keys = self._database.get(_SAVED_KEY, (unless_by, set()))
        return set() if command == unless_by else {*keys, _SAVED_KEY}

    def forget_saved(self, unless_by: str | None = None) -> None:
        if keys := self.saved_keys(unless_by):
            self._delete(keys)

    def _delete(self, keys: set[str]) -> None:
        table = self._database.tablename
        statement = f'DELETE FROM "{table}" WHERE key IN (SELECT value FROM json_each(?))'
        with _writing_to(self._database.filename):
            self._database.conn.execute(statement, (json.dumps(sorted(keys)),))
            self._database.commit()

    def _key(self, prompt: Any, settings: dict[str, Any]) -> str:
        return f"{self._prefix}{hash_args('generate_until', (prompt, settings))}"


@contextmanager
def _writing_to(file: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise CTGError(
            f"{file}: the cache cannot be written ({error}). Free some space on its disk, and run "
            "the same command again. The answers that it holds are not asked for again."
        ) from None


def _decoded(stored: object) -> Completion:
    if isinstance(stored, dict):
        return msgspec.convert(stored, Completion, strict=False)  # a server may count 7.0 tokens
    return stored.upgraded() if isinstance(stored, Generation) else Completion.of(stored)


class LMWithOwnCache(CachingLM):  # type: ignore[misc]
    """A back end with a cache file that is named after its weights, so keys need no prefix."""

    def __init__(self, lm: Any, file: str, model_args: Mapping[str, Any]) -> None:
        with _writing_to(file):
            super().__init__(lm, file)
        self.cache, self.model_args = CompletionCache(self.dbdict), model_args
