"""Requests to an OpenAI-compatible server.

The `openai` client sends them and backs off. Ours is what it does not do: waiting out a long rate
limit, leaving out a setting that the server rejects, and telling which errors are about one prompt.
"""

import json
import logging
import re
import ssl
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.replies import has_usable_choice, reply_in_place_of
from ctg_tasks.harness.roles import FORMS
from ctg_tasks.runs.identity import without_secrets

logger = logging.getLogger(__name__)

# A server of one's own applies the model's penalties, unless the request sets them.
NO_PENALTIES = {
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "repetition_penalty": 1,
    "repeat_penalty": 1,  # its name in Ollama and llama.cpp
}
# At most so many prompts are asked one at a time, to learn what a server does.
FIRST_PROMPTS = 4
ENDPOINT = "/chat/completions"
_REQUIRED = ("model", "messages", "max_completion_tokens")
_RATE_LIMIT_SECONDS = 900
_SECONDS_BETWEEN_TRIES = 10
_SECONDS_TO_CONNECT = 30

_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window|limit)|too (?:large|long)|max_model_len|tokens.{0,30} <=",
    re.I,
)
_UNSUPPORTED = re.compile(
    r"support|permitted|unknown|unexpected|recogni|max_completion_tokens", re.I
)
# Not the key "role", as in a request that an error repeats.
_ABOUT_ROLES = re.compile(
    r"\broles?\b(?!['\"\\]+:)|(?:system|developer) (?:prompt|message|instruction)|with a user", re.I
)
_NO_QUOTA = "insufficient_quota"
_REMEDIES = {
    401: "Check the key in OPENAI_API_KEY.",
    403: "Check that the account is not blocked, and that OPENAI_API_KEY may use this model.",
    404: "Check the model's name and the base URL.",
}


class BadRequestError(CTGError):
    """The server will not take the request, as when its token limit is too high."""


class TooLongError(BadRequestError):
    """The prompt and its token limit do not fit the model's context."""


class ChatServer:
    """Threads may share it. Once `stopped` is set, none of them sends another request.

    Attributes:
        rejected: The settings that requests now go without.
        served_model: The model's name in the last reply, where OpenAI spells out an alias.
    """

    def __init__(
        self, url: str, headers: Mapping[str, str], verify: bool | str, tries: int
    ) -> None:
        self._url, self._tries = url, tries
        self._headers = {name: value.strip() for name, value in headers.items()}
        self._has_answered = False
        self.rejected: set[str] = set()
        self._form = 0  # the first of FORMS that it has not refused
        self.served_model = ""
        self.stopped = threading.Event()
        # The key is in the headers, and a local server needs none.
        self.header_options: Any = {"Authorization": openai.omit, **self._headers}
        parts = urlsplit(url)
        self.client = openai.OpenAI(
            api_key="unused",
            base_url=parts._replace(path=parts.path.removesuffix(ENDPOINT), query="").geturl(),
            default_query=dict(parse_qsl(parts.query)),
            max_retries=tries - 1,
            http_client=openai.DefaultHttpxClient(
                verify=ssl.create_default_context(cafile=verify)
                if isinstance(verify, str)
                else verify,
                event_hooks={"request": [self._check_not_stopped], "response": [_correct_status]},
            ),
        )

    def complete(
        self, wanted: dict[str, Any], timeout: float
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The server's reply, and the request as it was sent. A filtered prompt gets one too."""
        deadline = time.monotonic() + _RATE_LIMIT_SECONDS
        while True:
            sent = self.without_rejected(wanted)
            try:
                return self.post(sent, timeout), sent
            except openai.APIConnectionError as error:
                raise self.explained(error) from None
            except openai.APIStatusError as error:
                if reply := reply_in_place_of(error.status_code, error.response.text):
                    return reply, sent
                if error.status_code == 429 and _NO_QUOTA not in error.response.text:
                    self._wait_out(error, deadline)
                elif not (self._adapt_roles_to(error, sent) or self._adapt_to(error, sent)):
                    raise self.explained(error) from None

    def post(self, body: dict[str, Any], timeout: float) -> dict[str, Any]:
        """The reply to just this request. It raises the client's own errors."""
        options: Any = {
            "headers": self.header_options,
            "timeout": openai.Timeout(timeout, connect=min(timeout, _SECONDS_TO_CONNECT)),
        }
        text = self.client.post(self._url, body=body, cast_to=str, options=options)
        reply: dict[str, Any] = json.loads(text)
        self._has_answered, self.served_model = True, str(reply.get("model") or "")
        return reply

    def without_rejected(self, wanted: dict[str, Any]) -> dict[str, Any]:
        sent = {name: value for name, value in wanted.items() if name not in self.rejected}
        sent["messages"] = FORMS[self._form].rewrite(wanted["messages"])
        if "max_tokens" in wanted and "max_tokens" not in sent:
            sent["max_completion_tokens"] = wanted["max_tokens"]
        return sent

    def _check_not_stopped(self, request: object) -> None:
        if self.stopped.is_set():
            raise openai.OpenAIError("The run was stopped.")

    def _wait_out(self, error: openai.APIStatusError, deadline: float) -> None:
        """Sleeps after a rate limit that has outlasted the client's own tries."""
        seconds: float = _SECONDS_BETWEEN_TRIES
        with suppress(KeyError, ValueError):
            seconds = max(seconds, float(error.response.headers["retry-after"]))
        if time.monotonic() + seconds > deadline:
            raise self.error(_problem(error), f"It asks for a wait of {seconds:.0f} s. Try later.")
        self.stopped.wait(seconds)

    def _adapt_roles_to(self, error: openai.APIStatusError, sent: dict[str, Any]) -> bool:
        """Goes on to the next form of conversation that changes this one, if its roles were
        refused. Some servers answer a template's error with 500."""
        if error.status_code not in (400, 422, 500) or not _ABOUT_ROLES.search(_message(error)):
            return False
        for number, form in enumerate(FORMS):
            if form.rewrite(sent["messages"]) != sent["messages"]:
                if number > self._form:
                    logger.warning("The server's model %s.", form.change)
                    self._form = number
                return True
        return False

    def _adapt_to(self, error: openai.APIStatusError, sent: dict[str, Any]) -> bool:
        """Notes a setting that the server rejects. Returns whether to ask again without it."""
        message = _message(error)
        if error.status_code not in (400, 422) or _TOO_LONG.search(message):
            return False
        words = [error.param] if error.param else re.findall(r"\w+", message)
        name = next((word for word in words if word in sent and word not in _REQUIRED), None)
        our_penalties = {key for key, value in NO_PENALTIES.items() if sent.get(key) == value}
        if name is None:
            # A server that names nothing and has never answered may object to what we added.
            added = our_penalties or sent.keys() & {"seed"}
            if self._has_answered or not added:
                return False
            self.rejected |= added
            return True
        if name == "max_tokens" and not _UNSUPPORTED.search(message):
            return False  # it objects to the value, and not to the name
        if name not in self.rejected | our_penalties:  # the user asked for none of those
            change = "as max_completion_tokens" if name == "max_tokens" else "without it"
            logger.warning("The server rejected %s. Requests now go %s.", name, change)
        self.rejected.add(name)
        return True

    def explained(self, error: openai.APIError) -> CTGError:
        """An error of the client, with its remedy."""
        if not isinstance(error, openai.APIStatusError):
            problem = f"did not answer: {type(error.__cause__).__name__}"
            return self.error(problem, f"It failed {self._tries} times in a row.")
        status, problem = error.status_code, _problem(error)
        if status >= 500 or status in (408, 409):
            return self.error(problem, f"It failed {self._tries} times in a row.")
        fatal = self.error(problem, _REMEDIES.get(status, "Check the model and its settings."))
        if status in (400, 413, 422) and _TOO_LONG.search(_message(error)):
            return TooLongError(*fatal.args)
        return BadRequestError(*fatal.args) if status in (400, 422) else fatal

    def error(self, problem: str, remedy: str) -> CTGError:
        for value in self._headers.values():
            if key := value.removeprefix("Bearer").strip():
                problem = problem.replace(key, "***")
        kept = "Answers that reached the cache are not asked for again."
        return CTGError(
            f"{without_secrets(self._url)} {problem[:320].rstrip('.')}. {remedy} {kept}"
        )


def _correct_status(response: Any) -> None:
    """Tells the client what to try again, where the status alone would mislead it."""
    response.read()
    is_completion = response.request.url.path.endswith(ENDPOINT)
    if response.status_code == 429 and _NO_QUOTA in response.text:
        response.headers["x-should-retry"] = "false"
    elif response.status_code == 200 and is_completion and not has_usable_choice(response.text):
        response.status_code = 502


def may_pass(error: openai.APIError) -> bool:
    """Whether waiting could mend it."""
    kinds = openai.APIConnectionError | openai.InternalServerError | openai.RateLimitError
    return isinstance(error, kinds) and _NO_QUOTA not in str(error)


def _message(error: openai.APIStatusError) -> str:
    message = error.body.get("message") if isinstance(error.body, dict) else None
    return str(message or error.response.text)


def _problem(error: openai.APIStatusError) -> str:
    return f"answered {error.status_code}: {_message(error)}"
