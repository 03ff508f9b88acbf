"""`--model ctg-chat`: lm-eval's chat back end, keeping all that the server says of an answer."""

import json
import logging
import os
import re
from collections.abc import Mapping
from copy import deepcopy
from multiprocessing.pool import ThreadPool
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from lm_eval.models.openai_completions import LocalChatCompletion
from lm_eval.models.utils import postprocess_generated_text
from tqdm import tqdm

from ctg_tasks.core.completion import Completion, ServerRequest, Usage, text_of
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.server import NO_PENALTIES, ChatServer, TooLongError
from ctg_tasks.harness.request import OUTGROWN, OurRequest
from ctg_tasks.runs.identity import public_settings
from ctg_tasks.tasks.item import EARLY_STOP

logger = logging.getLogger(__name__)

# Some servers now and then finish normally with no content. At one reply in eight, four tries
# leave one in 4,000.
_TRIES_WHILE_EMPTY = 4
_SECONDS_AFTER_CTRL_C = 3
OPENAI = "https://api.openai.com/v1"
# The arguments of lm-eval's chat back ends, with the attributes that keep them.
_ATTRIBUTE_OF = {
    **{name: name for name in ("model", "header", "timeout", "think_end_token")},
    **{name: name for name in ("verify_certificate", "ca_cert_path")},
    "num_concurrent": "_concurrent",
    "seed": "_seed",
    "eos_string": "_eos_string",
}


def completions_url(given: str) -> str:
    """The endpoint, from itself, from a base URL as OpenAI's clients take it, or from a host."""
    url = urlsplit(given)
    if url.scheme not in ("http", "https") or not url.netloc:
        raise CTGError("The base URL must be like http://localhost:8000/v1.")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    root = path or ("" if "/chat/completions" in url.path else "/v1")
    return url._replace(path=f"{root}/chat/completions").geturl()


def url_from_environment() -> str | None:
    """Where OpenAI's own client would go, if the user has said."""
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    return completions_url(url) if url else None


def _is_openai(url: object) -> bool:
    return urlsplit(str(url)).hostname == urlsplit(OPENAI).hostname


def is_pinned(url: object, model: object) -> bool:
    """Whether a name always means the same weights, as OpenAI's snapshots and fine-tunes do."""
    return _is_openai(url) and bool(re.search(r"^ft:|-\d{4}(?:-\d\d-\d\d)?$", str(model)))


def in_place_of(lm: Any, model_args: Mapping[str, Any], only_our_tasks: bool) -> "CtgChatLM | None":
    """Our back end for the server of one of lm-eval's two plain chat back ends.

    lm-eval's ignore OPENAI_BASE_URL. Where that names another server and some of the job's
    requests would still go to OpenAI, this raises.
    """
    url = getattr(lm, "base_url", None)
    is_default = _is_openai(url) and "base_url" not in model_args and not isinstance(lm, CtgChatLM)
    wanted_url = url_from_environment() if is_default else None
    is_plain_chat = type(lm).__name__ in ("LocalChatCompletion", "OpenAIChatCompletion")
    is_replaceable = is_plain_chat and "/chat/completions" in str(url)
    if wanted_url and not _is_openai(wanted_url) and not (is_replaceable and only_our_tasks):
        raise CTGError(
            "OPENAI_BASE_URL is set, but this back end would send the prompts and the key to "
            "OpenAI. Use --model ctg-chat, or add base_url=URL to --model_args."
        )
    if not is_replaceable:
        return None
    options = {name: getattr(lm, attribute) for name, attribute in _ATTRIBUTE_OF.items()}
    if "max_retries" in model_args:  # otherwise our higher default holds
        options["max_retries"] = model_args["max_retries"]
    return CtgChatLM(wanted_url or url, **options)


class CtgChatLM(LocalChatCompletion):  # type: ignore[misc]
    returns_completions = True

    def __init__(
        self,
        base_url: str | None = None,
        api_key: str | None = None,
        num_concurrent: int = 8,
        max_retries: int = 6,
        **kwargs: Any,
    ) -> None:
        url = completions_url(base_url or url_from_environment() or OPENAI)
        tries = int(max_retries)
        super().__init__(url, num_concurrent=num_concurrent, **kwargs | {"batch_size": 1})
        if not self.model:
            raise CTGError("ctg-chat needs the model's name: add model=NAME to --model_args.")
        key = str(api_key or self.api_key).strip()
        headers = self._header or ({"Authorization": f"Bearer {key}"} if key else {})
        verify = self.ca_cert_path or self.verify_certificate
        self._server = ChatServer(url, headers, verify, tries)

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[Any]:
        """A `Completion` for each request of ours, and lm-eval's usual string for any other."""
        if any(len(request.args) > 2 for request in requests):  # another benchmark's images
            return list(super().generate_until(requests, disable_tqdm))
        # The first goes alone, so that a mistake or a rejected parameter costs one request.
        self._server.stopped.clear()
        responses = {0: self._ask(requests[0])}
        # Its threads, unlike an executor's, do not keep the program from exiting.
        pool, patience = ThreadPool(self._concurrent), None
        try:
            rest = pool.imap_unordered(
                lambda n: (n, self._ask(requests[n])), range(1, len(requests))
            )
            total = len(requests)
            responses.update(tqdm(rest, "Requesting", total, initial=1, disable=disable_tqdm))
        except KeyboardInterrupt:
            patience = _SECONDS_AFTER_CTRL_C
            logger.warning("Stopping. Answers that come within %d s are still cached.", patience)
            raise
        finally:
            self._server.stopped.set()
            pool.terminate()  # drops the requests that have not been sent
            waiting = Thread(target=pool.join, daemon=True)
            waiting.start()
            waiting.join(patience)  # answers on their way are paid for, and reach the cache
        return [responses[number] for number in range(len(requests))]

    def _ask(self, request: Any) -> Completion | str:
        is_ours = isinstance(request, OurRequest)
        try:
            completion = self._complete(request.args[0], request.args[1], without_penalties=is_ours)
        except TooLongError:
            if is_ours and request.token_limit <= request.gives_up_at:
                return Completion(finish_reason=OUTGROWN)
            raise
        response = completion if is_ours else completion.text
        if not completion.is_empty_reply:  # another try may bring an answer
            self.cache_hook.add_partial("generate_until", request.args, response)
        return response

    def _complete(self, prompt: Any, settings: Any, without_penalties: bool) -> Completion:
        is_text = isinstance(prompt, str)
        messages = [{"role": "user", "content": prompt}] if is_text else json.loads(prompt.prompt)
        body = self._create_payload(
            messages, True, deepcopy(settings), self._seed, self._eos_string
        )
        stops = body["stop"] = [stop for stop in body["stop"] if stop != EARLY_STOP]
        wanted = {name: value for name, value in body.items() if value != []}
        adds_penalties = without_penalties and not _is_openai(self.base_url)
        completion, sent = self._send(NO_PENALTIES | wanted if adds_penalties else wanted)
        settings_sent = {k: v for k, v in sent.items() if k not in ("model", "messages")}
        rejected = [name for name in wanted if name not in sent]
        return completion.replace(
            text=postprocess_generated_text(completion.text, stops, self.think_end_token),
            # The limit is spent and nothing shows: it went on reasoning.
            starts_in_reasoning=bool(completion.cut_off and not completion.text.strip()),
            request=ServerRequest(public_settings(settings_sent), rejected),
        )

    def _send(self, body: dict[str, Any]) -> tuple[Completion, dict[str, Any]]:
        """The completion and the request as sent. A reply with no content is asked for again."""
        for _ in range(_TRIES_WHILE_EMPTY):
            reply, sent = self._server.complete(body, self.timeout)
            completion = _completion_in(reply)
            if not completion.is_empty_reply:
                break
        return completion, sent


def _completion_in(reply: Mapping[str, Any]) -> Completion:
    choice = reply["choices"][0]
    message = choice.get("message") or {}
    finish_reason = choice.get("finish_reason")
    return Completion(
        text=text_of(message.get("content")) or text_of(message.get("refusal")),
        reasoning=text_of(message.get("reasoning_content") or message.get("reasoning")) or None,
        finish_reason=finish_reason,
        usage=_usage_in(reply.get("usage") or {}),
        refused=finish_reason == "content_filter" or bool(message.get("refusal")),
    )


def _usage_in(usage: Mapping[str, Any]) -> Usage:
    written, prompt = usage.get("completion_tokens"), usage.get("prompt_tokens")
    reasoning = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    # Gemini's thinking shows only in the total.
    hidden = (usage.get("total_tokens") or 0) - (prompt or 0) - (written or 0)
    if prompt and hidden > 0 and written is not None:
        return Usage(written + hidden, prompt, reasoning or hidden)
    return Usage(written, prompt, reasoning)
