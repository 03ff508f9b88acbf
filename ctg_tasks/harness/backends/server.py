"""One request to an OpenAI-compatible server, through all that may go wrong with it."""

import logging
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import requests
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from ctg_tasks.core.errors import CTGError
from ctg_tasks.runs.identity import without_secrets

logger = logging.getLogger(__name__)

_RENAMED = {"max_tokens": "max_completion_tokens"}
_NEEDED = ("model", "messages", "max_completion_tokens")
# A server of one's own applies the model's penalties, unless the request sets them.
NO_PENALTIES = {"frequency_penalty": 0, "presence_penalty": 0, "repetition_penalty": 1}
_GIVEN_UP = re.compile(r"error|abort|cancel|interrupt|timeout|insufficient", re.I)
_PASSING = (200, 408, 409, 429)
_FILTERED = re.compile(
    r"content[_ ](?:filter|(?:management )?policy)|usage polic|moderation|data_inspection_failed",
    re.I,
)
_LIMIT_SPENT = re.compile(r"could not finish the message", re.I)
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|too (?:large|long)|max_model_len|tokens.{0,30} <=",
    re.I,
)
_UNKNOWN = re.compile(r"support|permitted|unknown|unexpected|recogni|max_completion_tokens", re.I)
_REMEDIES = {
    401: "Check the key in OPENAI_API_KEY.",
    403: "Check that the account is not blocked, and that OPENAI_API_KEY may use this model.",
    404: "Check the model's name and the base URL.",
}
_LONGEST_WAIT = 900
_MOST_WAITS = 50
# With no word on how long to wait: about a quarter of an hour in all.
_MOST_SLOWDOWNS = 20


class BadRequestError(CTGError):
    """The server will not take the request, as when its token limit is too high."""


class TooLongError(BadRequestError):
    """The prompt and its token limit do not fit the model's context."""


class _Failed(Exception):
    """A request that may go better next time."""


class _Busy(Exception):
    """The server has said how long to wait."""


class _Limited(Exception):
    """A rate limit, which may last for the rest of a minute."""


class ChatServer:
    """Waits out, adapts to or stops at each error. Once `stopped` is set, no thread tries again."""

    def __init__(
        self, url: str, headers: Mapping[str, str], verify: bool | str, timeout: int, tries: int
    ) -> None:
        self._url, self._tries, self._headers = url, tries, headers
        self._options: dict[str, Any] = {"headers": headers, "verify": verify, "timeout": timeout}
        self._rejected: dict[str, object] = {}
        self._not_before, self._has_answered = 0.0, False
        self._own = threading.local()
        self.stopped = threading.Event()

    def complete(self, wanted: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The completion, and the request that it answers. A filtered prompt gets one too."""

        def retrying(kind: type[Exception], tries: int, **options: Any) -> Retrying:
            rule, stop = retry_if_exception_type(kind), stop_after_attempt(tries)
            return Retrying(self._pause, stop, retry=rule, reraise=True, **options)

        backing_off = retrying(_Failed, self._tries, wait=wait_exponential(0.5, max=30))
        slowing = retrying(_Limited, _MOST_SLOWDOWNS, wait=wait_exponential(0.5, max=60))
        waiting = retrying(_Busy, _MOST_WAITS + 1)
        try:
            return waiting(lambda: slowing(lambda: backing_off(self._attempt, wanted)))
        except _Failed as problem:
            raise self._error(str(problem), f"It failed {self._tries} times in a row.") from None
        except (_Busy, _Limited) as problem:
            raise self._error(str(problem), "It keeps asking for a wait. Try later.") from None

    def _pause(self, seconds: float) -> None:
        if self.stopped.wait(max(seconds, self._not_before - time.time())):
            raise self._error("was not asked again", "The run was stopped.")

    def _attempt(self, wanted: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        self._pause(0)
        sent = {
            _RENAMED[name] if name in self._rejected else name: value
            for name, value in wanted.items()
            if name in _RENAMED or name not in self._rejected
        }
        status, body, headers, text = self._post(sent)
        choices = body.get("choices") if status == 200 else None
        if choices and not _GIVEN_UP.search(str(choices[0].get("finish_reason"))):
            self._has_answered = True
            return body, sent
        error = body["error"] if isinstance(body.get("error"), dict) else body
        said = str(error.get("message") or text)
        problem = f"answered {status}: {said:.300}" if status else f"did not answer: {said:.300}"
        # A 403 is about the whole account, unless it quotes what it found in this prompt.
        is_about_prompt = status in (400, 422) or (status == 403 and "flagged_input" in text)
        if is_about_prompt and (reason := _ending(text)):
            usage = {"prompt_tokens": 0, "completion_tokens": 0} if reason != "length" else {}
            return {"choices": [{"finish_reason": reason}], "usage": usage}, sent
        if status in (400, 422) and self._adapts(sent, error.get("param"), said):
            return self._attempt(wanted)
        if 0 < status < 500 and (status not in _PASSING or "insufficient_quota" in text):
            stop = self._error(problem, _REMEDIES.get(status, "Check the model and its settings."))
            if status in (400, 413, 422) and _TOO_LONG.search(said):
                raise TooLongError(*stop.args)
            raise BadRequestError(*stop.args) if status in (400, 422) else stop
        if (wait := _retry_after(headers)) is None:
            raise _Limited(problem) if status == 429 else _Failed(problem)
        if wait > _LONGEST_WAIT:
            raise self._error(problem, f"It asks for a wait of {wait:.0f} s. Try later.")
        self._not_before = max(self._not_before, time.time() + wait)
        raise _Busy(problem)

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
        name = next((word for word in named if word in sent and word not in _NEEDED), None)
        if _TOO_LONG.search(said) or (name in _RENAMED and not _UNKNOWN.search(said)):
            return False
        ours = [name for name, value in NO_PENALTIES.items() if sent.get(name) == value]
        if name is None and self._has_answered:
            return False
        if name is None or name in ours:  # we only added those, so need say nothing
            self._rejected |= dict.fromkeys([name] if name else ours, said)
            return bool(ours)
        if self._rejected.setdefault(str(name), said) is said:
            change = f"as {_RENAMED[name]}" if name in _RENAMED else "without it"
            logger.warning("The server rejected %s. Requests now go %s.", name, change)
        return True

    def _error(self, problem: str, remedy: str) -> CTGError:
        for value in self._headers.values():
            if key := value.removeprefix("Bearer "):
                problem = problem.replace(key, "***")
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
