"""`--model ctg-chat`: lm-eval's chat back end, keeping all that the server says of an answer."""

import json
import logging
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from copy import deepcopy
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import requests
from lm_eval.models.openai_completions import LocalChatCompletion
from lm_eval.models.utils import postprocess_generated_text
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential
from tqdm import tqdm

from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.generation import Facts, Generation, Reply, text_of, with_facts
from ctg_tasks.harness.backends.answers import reusing_whole_answers
from ctg_tasks.runs.identity import public_settings, without_secrets
from ctg_tasks.tasks.item import EARLY_STOP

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


class _Failed(Exception):
    """A request that may go better next time."""


class _Busy(Exception):
    """The server has said how long to wait."""


class ChatServer:
    """Waits out, adapts to or stops at each error. Once `stopped` is set, no thread tries again."""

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

        def retrying(kind: type[Exception], tries: int, **options: Any) -> Retrying:
            rule, stop = retry_if_exception_type(kind), stop_after_attempt(tries)
            return Retrying(self._pause, stop, retry=rule, reraise=True, **options)

        backing_off = retrying(_Failed, self._tries, wait=wait_exponential(0.5, max=30))
        try:
            return retrying(_Busy, _MOST_WAITS + 1)(lambda: backing_off(self._attempt, wanted))
        except _Failed as problem:
            raise self._error(str(problem), f"It failed {self._tries} times in a row.") from None
        except _Busy as problem:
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
        if choices and choices[0].get("finish_reason") != "error":
            return body, sent
        error = body["error"] if isinstance(body.get("error"), dict) else body
        said = str(error.get("message") or text)
        problem = f"answered {status}: {said:.300}" if status else f"did not answer: {said:.300}"
        if status in (400, 403, 422) and (reason := _ending(text)):
            usage = {"prompt_tokens": 0, "completion_tokens": 0} if reason != "length" else {}
            return {"choices": [{"finish_reason": reason}], "usage": usage}, sent
        if status in (400, 422) and self._adapts(sent, error.get("param"), said):
            return self._attempt(wanted)
        if 0 < status < 500 and (status not in _PASSING or "insufficient_quota" in text):
            raise self._error(problem, _REMEDIES.get(status, "Check the model and its settings."))
        if (wait := _retry_after(headers)) is None:
            raise _Failed(problem)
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


OPENAI = "https://api.openai.com/v1"


def completions_url(given: str) -> str:
    """The endpoint, from itself, from a base URL as OpenAI's clients take it, or from a host."""
    url = urlsplit(given)
    if url.scheme not in ("http", "https") or not url.netloc:
        raise CTGError("The base URL must be like http://localhost:8000/v1.")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    root = path or ("" if "/chat/completions" in url.path else "/v1")
    return url._replace(path=f"{root}/chat/completions").geturl()


class CtgChatLM(LocalChatCompletion):  # type: ignore[misc]
    def __init__(
        self,
        base_url: str = OPENAI,
        api_key: str | None = None,
        num_concurrent: int = 8,
        max_retries: int = 6,
        **kwargs: Any,
    ) -> None:
        url, tries = completions_url(base_url), int(max_retries)
        super().__init__(url, num_concurrent=num_concurrent, **kwargs | {"batch_size": 1})
        if not self.model:
            raise CTGError("ctg-chat needs the model's name: add model=NAME to --model_args.")
        key = str(api_key or self.api_key).strip()
        headers = self._header or ({"Authorization": f"Bearer {key}"} if key else {})
        verify = self.ca_cert_path or self.verify_certificate
        self._server = ChatServer(url, headers, verify, self.timeout, tries)

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[str]:
        if any(len(request.args) > 2 for request in requests):  # another benchmark's images
            return list(super().generate_until(requests, disable_tqdm))
        return reusing_whole_answers(self, partial(self._ask_all, quiet=disable_tqdm), requests)

    def _ask_all(self, requests: list[Any], quiet: bool) -> list[str]:
        # The first goes alone, so that a mistake or a rejected parameter costs one request.
        self._server.stopped.clear()
        first, pool = self._ask(requests[0]), ThreadPoolExecutor(self._concurrent)
        try:
            rest = [pool.submit(self._ask, request) for request in requests[1:]]
            progress = {"total": len(requests), "initial": 1, "disable": quiet}
            for answered in tqdm(as_completed(rest), "Requesting", **progress):  # type: ignore[call-overload]
                answered.result()
        finally:
            self._server.stopped.set()
            pool.shutdown(cancel_futures=True)  # answers on their way still reach the cache
        return [first, *(future.result() for future in rest)]

    def _ask(self, request: Any) -> Generation:
        context, settings = request.args
        is_text = isinstance(context, str)
        messages = [{"role": "user", "content": context}] if is_text else json.loads(context.prompt)
        body = self._create_payload(messages, True, deepcopy(settings), self._seed, self.eos_string)
        stops = body["stop"] = [stop for stop in body["stop"] if stop != EARLY_STOP]
        reply, sent = self._server.complete({k: v for k, v in body.items() if v != []})
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message, reason = choice.get("message") or {}, choice.get("finish_reason")
        content = text_of(message.get("content")) or text_of(message.get("refusal"))
        said = Reply(
            reason,
            reason == "content_filter" or bool(message.get("refusal")),
            usage.get("prompt_tokens"),
            (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            text_of(message.get("reasoning_content") or message.get("reasoning")) or None,
            public_settings({k: v for k, v in sent.items() if k not in ("model", "messages")}),
            [name for name in body if name not in sent and body[name] != []],
        )
        cut_off = reason == "length" if reason else None
        # The limit is spent and nothing shows: it went on reasoning.
        facts = Facts(
            bool(cut_off and not content.strip()), cut_off, usage.get("completion_tokens")
        )
        text = postprocess_generated_text(content, stops, self.think_end_token)
        answer = with_facts(text, facts._replace(reply=said))
        self.cache_hook.add_partial("generate_until", request.args, answer)
        return answer
