"""An OpenAI-compatible server's errors: which to wait out, to adapt to, or to stop at."""

import logging
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import requests

from ctg_tasks.core.errors import CTGError
from ctg_tasks.runs.secrets import without_secrets

logger = logging.getLogger(__name__)

_RENAMED = {"max_tokens": "max_completion_tokens"}
_NEEDED = ("model", "messages", "max_completion_tokens")
_PASSING = (200, 408, 409, 429)
_FILTERED = re.compile(
    r"content[_ ](?:filter|(?:management )?policy)|usage polic|moderation|data_inspection_failed",
    re.I,
)
_LIMIT_SPENT = re.compile(r"could not finish the message", re.I)
_TOO_LONG = re.compile(r"context (?:length|size|window)|too large", re.I)
_REMEDIES = {
    401: "Check the key in OPENAI_API_KEY.",
    403: "Check the key in OPENAI_API_KEY, and that it may use this model.",
    404: "Check the model's name and the base URL.",
}
_LONGEST_WAIT = 900
_MOST_WAITS = 50


class ChatServer:
    """Several threads may share it. Once `stopped` is set, none of them tries again."""

    def __init__(
        self, url: str, headers: Mapping[str, str], verify: bool | str, timeout: int, tries: int
    ) -> None:
        self._url, self._tries, self._headers = url, tries, headers
        self._options: dict[str, Any] = {"headers": headers, "verify": verify, "timeout": timeout}
        self._rejected: dict[str, object] = {}
        self._not_before = 0.0
        self._own = threading.local()
        self.stopped = threading.Event()

    def complete(self, wanted: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The completion, and the request that it answers. A filtered prompt gets one too."""
        failures = waits = 0
        pause, problem = 0.0, "was not asked."
        while not self.stopped.wait(max(pause, self._not_before - time.time())):
            sent = {
                _RENAMED[name] if name in self._rejected else name: value
                for name, value in wanted.items()
                if name in _RENAMED or name not in self._rejected
            }
            status, body, headers, text = self._post(sent)
            choices = body.get("choices") if status == 200 else None
            if choices and choices[0].get("finish_reason") != "error":
                return body, sent
            error = body.get("error") if isinstance(body.get("error"), dict) else body
            said = str(error.get("message") or text)  # type: ignore[union-attr]
            problem = (
                f"answered {status}: {said:.300}" if status else f"did not answer: {said:.300}"
            )
            if status in (400, 403, 422) and (reason := _ending(text)):
                usage = {"prompt_tokens": 0, "completion_tokens": 0} if reason != "length" else {}
                return {"choices": [{"finish_reason": reason}], "usage": usage}, sent
            if status in (400, 422) and self._adapts(sent, error.get("param"), said):  # type: ignore[union-attr]
                continue
            if 0 < status < 500 and (status not in _PASSING or "insufficient_quota" in text):
                raise self._error(
                    problem, _REMEDIES.get(status, "Check the model and its settings.")
                )
            if (wait := _retry_after(headers)) is not None:
                if (waits := waits + 1) > _MOST_WAITS or wait > _LONGEST_WAIT:
                    raise self._error(problem, f"It asks for a wait of {wait:.0f} s. Try later.")
                self._not_before = max(self._not_before, time.time() + wait)
            elif (failures := failures + 1) >= self._tries:
                raise self._error(problem, f"It failed {failures} times in a row.")
            pause = 0 if wait is not None else min(30, 0.25 * 2**failures)
        raise self._error(problem, "The run was stopped.")

    def _post(self, sent: dict[str, Any]) -> tuple[int, dict[str, Any], Mapping[str, str], str]:
        """The status is 0 where no answer came."""
        if not hasattr(self._own, "session"):
            self._own.session = requests.Session()
        try:
            response = self._own.session.post(self._url, json=sent, **self._options)
        except requests.RequestException as error:
            return 0, {}, {}, type(error).__name__
        body = None
        with suppress(ValueError):
            body = response.json()
        fields = body if isinstance(body, dict) else {}
        return response.status_code, fields, response.headers, response.text

    def _adapts(self, sent: dict[str, Any], blamed: object, said: str) -> bool:
        """Whether the error names a parameter that later requests can do without."""
        named = [blamed] if blamed else re.findall(r"\w+", said)
        name = next((each for each in named if each in sent and each not in _NEEDED), None)
        if name is None or _TOO_LONG.search(said):
            return False
        if self._rejected.setdefault(str(name), said) is said:
            change = f"as {_RENAMED[name]}" if name in _RENAMED else "without it"
            logger.warning("The server rejected %s. Requests now go %s.", name, change)
        return True

    def _error(self, problem: str, remedy: str) -> CTGError:
        for value in self._headers.values():
            problem = problem.replace(value.removeprefix("Bearer "), "***")
        kept = "Answers that reached the cache are not asked for again."
        return CTGError(f"{without_secrets(self._url)} {problem.rstrip('.')}. {remedy} {kept}")


def _ending(error: str) -> str | None:
    """The `finish_reason` that an error about one prompt amounts to."""
    if _FILTERED.search(error):
        return "content_filter"
    return "length" if _LIMIT_SPENT.search(error) else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a number or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return float(headers[name]) * unit
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
