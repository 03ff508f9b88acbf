"""`--model ctg-chat`: lm-eval's chat back end, keeping all that the server says of an answer."""

import json
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from copy import deepcopy
from typing import Any
from urllib.parse import urlsplit

from lm_eval.models.openai_completions import LocalChatCompletion
from lm_eval.models.utils import postprocess_generated_text
from tqdm import tqdm

from ctg_tasks.core.completion import Completion, ServerRequest, Usage, text_of
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.backends.answers import OUTGROWN, OurRequest
from ctg_tasks.harness.backends.server import NO_PENALTIES, ChatServer, TooLongError
from ctg_tasks.runs.identity import public_settings
from ctg_tasks.tasks.item import EARLY_STOP

OPENAI = "https://api.openai.com/v1"
_KEPT_AS = {"num_concurrent": "_concurrent", "seed": "_seed", "eos_string": "_eos_string"}


def completions_url(given: str) -> str:
    """The endpoint, from itself, from a base URL as OpenAI's clients take it, or from a host."""
    url = urlsplit(given)
    if url.scheme not in ("http", "https") or not url.netloc:
        raise CTGError("The base URL must be like http://localhost:8000/v1.")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    root = path or ("" if "/chat/completions" in url.path else "/v1")
    return url._replace(path=f"{root}/chat/completions").geturl()


def chosen_url() -> str | None:
    """Where OpenAI's own client would go, if the user has said."""
    url = os.environ.get("OPENAI_BASE_URL", "").strip()
    return completions_url(url) if url else None


def _is_openai(url: object) -> bool:
    return urlsplit(str(url)).hostname == urlsplit(OPENAI).hostname


def is_pinned(url: object, model: object) -> bool:
    """Whether a name always means the same weights, as OpenAI's snapshots and fine-tunes do."""
    return _is_openai(url) and bool(re.search(r"^ft:|-\d{4}(?:-\d\d-\d\d)?$", str(model)))


def in_place_of(lm: Any, model_args: Mapping[str, Any], is_alone: bool) -> "CtgChatLM | None":
    """Our back end for the server of one of lm-eval's two plain chat back ends.

    `is_alone`: the job has no other benchmark, which would stay with lm-eval's.
    """
    url, kind = getattr(lm, "base_url", None), type(lm).__name__
    is_default = _is_openai(url) and "base_url" not in model_args and not isinstance(lm, CtgChatLM)
    chosen = chosen_url() if is_default else None
    is_chat = kind in ("LocalChatCompletion", "OpenAIChatCompletion")
    if (
        is_chat
        and "/chat/completions" in str(url)
        and (is_alone or not chosen or _is_openai(chosen))
    ):
        shared = (
            "model",
            "header",
            "timeout",
            "think_end_token",
            "verify_certificate",
            "ca_cert_path",
        )
        options = {name: getattr(lm, name) for name in shared}
        options |= {name: vars(lm)[field] for name, field in _KEPT_AS.items()}
        options |= {name: model_args[name] for name in model_args.keys() & {"max_retries"}}
        return CtgChatLM(chosen or url, **options)
    if chosen and not _is_openai(chosen):
        raise CTGError(
            "OPENAI_BASE_URL is set, but this back end would send the prompts and the key to "
            "OpenAI. Use --model ctg-chat, or add base_url=URL to --model_args."
        )
    return None


class CtgChatLM(LocalChatCompletion):  # type: ignore[misc]
    def __init__(
        self,
        base_url: str | None = None,
        api_key: str | None = None,
        num_concurrent: int = 8,
        max_retries: int = 6,
        **kwargs: Any,
    ) -> None:
        url, tries = completions_url(base_url or chosen_url() or OPENAI), int(max_retries)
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
        # The first goes alone, so that a mistake or a rejected parameter costs one request.
        self._server.stopped.clear()
        first, pool = self._ask(requests[0]), ThreadPoolExecutor(self._concurrent)
        try:
            rest = [pool.submit(self._ask, request) for request in requests[1:]]
            progress = {"total": len(requests), "initial": 1, "disable": disable_tqdm}
            for answered in tqdm(as_completed(rest), "Requesting", **progress):  # type: ignore[call-overload]
                answered.result()
        finally:
            self._server.stopped.set()
            pool.shutdown(cancel_futures=True)  # answers on their way still reach the cache
        return [first, *(future.result() for future in rest)]

    def _ask(self, request: Any) -> Any:
        context, settings = request.args
        is_text = isinstance(context, str)
        messages = [{"role": "user", "content": context}] if is_text else json.loads(context.prompt)
        body = self._create_payload(
            messages, True, deepcopy(settings), self._seed, self._eos_string
        )
        stops = body["stop"] = [stop for stop in body["stop"] if stop != EARLY_STOP]
        wanted = {name: value for name, value in body.items() if value != []}
        is_plain = isinstance(request, OurRequest) and not _is_openai(self.base_url)
        try:
            reply, sent = self._server.complete(NO_PENALTIES | wanted if is_plain else wanted)
        except TooLongError:
            if isinstance(request, OurRequest) and settings["max_gen_toks"] <= request.gives_up_at:
                return OUTGROWN
            raise
        choice, usage = reply["choices"][0], reply.get("usage") or {}
        message, reason = choice.get("message") or {}, choice.get("finish_reason")
        content = text_of(message.get("content")) or text_of(message.get("refusal"))
        completion = Completion(
            text=postprocess_generated_text(content, stops, self.think_end_token),
            reasoning=text_of(message.get("reasoning_content") or message.get("reasoning")) or None,
            finish_reason=reason,
            usage=Usage(
                usage.get("completion_tokens"),
                usage.get("prompt_tokens"),
                (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            ),
            refused=reason == "content_filter" or bool(message.get("refusal")),
            request=ServerRequest(
                public_settings({k: v for k, v in sent.items() if k not in ("model", "messages")}),
                [name for name in body if name not in sent and body[name] != []],
            ),
        )
        # The limit is spent and nothing shows: it went on reasoning.
        is_reasoning = bool(completion.cut_off and not content.strip())
        completion = completion.replace(starts_in_reasoning=is_reasoning)
        answer = completion if isinstance(request, OurRequest) else completion.text
        self.cache_hook.add_partial("generate_until", request.args, answer)
        return answer
