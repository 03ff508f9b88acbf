"""`--model ctg-chat`: lm-eval's chat back end, keeping all that the server says of an answer."""

import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from copy import deepcopy
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from lm_eval.models.openai_completions import LocalChatCompletion
from lm_eval.models.utils import postprocess_generated_text
from tqdm import tqdm

from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.generation import Facts, Generation, Reply, text_of, with_facts
from ctg_tasks.harness.backends.answers import reusing_whole_answers
from ctg_tasks.harness.backends.chat_server import ChatServer
from ctg_tasks.runs.secrets import public_settings
from ctg_tasks.tasks.layout import EARLY_STOP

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
        if any(len(each.args) > 2 for each in requests):  # another benchmark's images
            return list(super().generate_until(requests, disable_tqdm))
        return reusing_whole_answers(self, partial(self._ask_all, quiet=disable_tqdm), requests)

    def _ask_all(self, requests: list[Any], quiet: bool) -> list[str]:
        # The first goes alone, so that a mistake or a rejected parameter costs one request.
        self._server.stopped.clear()
        first, pool = self._ask(requests[0]), ThreadPoolExecutor(self._concurrent)
        try:
            rest = [pool.submit(self._ask, each) for each in requests[1:]]
            progress = {"total": len(requests), "initial": 1, "disable": quiet}
            for answered in tqdm(as_completed(rest), "Requesting", **progress):  # type: ignore[call-overload]
                answered.result()
        finally:
            self._server.stopped.set()
            pool.shutdown(cancel_futures=True)  # answers on their way still reach the cache
        return [first, *(each.result() for each in rest)]

    def _ask(self, request: Any) -> Generation:
        context, settings = request.args
        is_text = isinstance(context, str)
        messages = [{"role": "user", "content": context}] if is_text else json.loads(context.prompt)
        body = self._create_payload(messages, True, deepcopy(settings), self._seed, self.eos_string)
        stops = body["stop"] = [each for each in body["stop"] if each != EARLY_STOP]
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
