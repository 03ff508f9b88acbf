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

import openai
from lm_eval.models.openai_completions import LocalChatCompletion
from more_itertools import chunked, flatten
from tqdm import tqdm

from ctg_tasks.core.completion import Completion, ServerRequest
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.harness.backends.choices import ChoiceSupport
from ctg_tasks.harness.backends.replies import ReplyReader, has_failed, reply_in_place_of
from ctg_tasks.harness.backends.server import FIRST_PROMPTS, NO_PENALTIES, ChatServer, TooLongError
from ctg_tasks.harness.request import OUTGROWN, TRIES_WHILE_EMPTY, OurRequest, samples_together
from ctg_tasks.runs.identity import public_settings
from ctg_tasks.tasks.item import EARLY_STOP

logger = logging.getLogger(__name__)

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
    is_replaceable = Abilities.of(lm).is_plain_chat and not isinstance(lm, CtgChatLM)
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
        self.server = ChatServer(url, headers, verify, tries)
        self._choices = ChoiceSupport()

    def generate_until(self, requests: list[Any], disable_tqdm: bool = False) -> list[Any]:
        """A `Completion` for each request of ours, and lm-eval's usual string for any other."""
        if any(len(request.args) > 2 for request in requests):  # another benchmark's images
            return list(super().generate_until(requests, disable_tqdm))
        self.server.stopped.clear()
        first = self.ask_first(requests)
        groups, answered = self.groups(requests[len(first) :]), {}
        progress = tqdm(
            None, "Requesting", len(requests), leave=False, initial=len(first), disable=disable_tqdm
        )
        # Its threads, unlike an executor's, do not keep the program from exiting.
        pool, patience = ThreadPool(self._concurrent), None
        try:
            asked = pool.imap_unordered(lambda n: (n, self._ask(groups[n])), range(len(groups)))
            for number, completions in asked:
                answered[number] = completions
                progress.update(len(completions))
        except KeyboardInterrupt:
            patience = _SECONDS_AFTER_CTRL_C
            logger.warning("Stopping. Answers that come within %d s are still cached.", patience)
            raise
        finally:
            progress.close()
            self.server.stopped.set()
            pool.terminate()  # drops the requests that have not been sent
            waiting = Thread(target=pool.join, daemon=True)
            waiting.start()
            waiting.join(patience)  # answers on their way are paid for, and reach the cache
        completions = [*first, *flatten(answered[number] for number in range(len(groups)))]
        return list(map(_response_to, requests, completions))

    def groups(self, requests: list[Any]) -> list[list[Any]]:
        """The requests in their order, in groups that this server answers in one reply."""
        if not all(isinstance(request, OurRequest) for request in requests):
            return [[request] for request in requests]
        most = self._choices.most
        return [part for group in samples_together(requests) for part in chunked(group, most)]

    def ask_first(self, requests: list[Any]) -> list[Completion]:
        """Asks the first prompts one at a time, until it is known what the server takes.

        So a mistake or a rejected setting costs one request, and not one for each thread.
        """
        completions: list[Completion] = []
        for _ in range(FIRST_PROMPTS):
            start = len(completions)
            group = self.groups(requests[start : start + self._choices.most])[0]
            completions += self._ask(group)
            knows_choices = len(group) == 1 or self._choices.is_known
            if len(completions) == len(requests) or (knows_choices and not completions[-1].refused):
                break
        return completions

    def _ask(self, group: list[Any]) -> list[Completion]:
        """Completes a prompt's samples. Any that one reply does not bring are asked alone."""
        if len(group) > self._choices.most:  # that has been learnt since the group was made
            return list(flatten(map(self._ask, self.groups(group))))
        if len(group) == 1:
            return [self._ask_alone(group[0])]
        sent, _ = self.prepared(group)
        try:
            choices = self._ask_together(group)
        except openai.APIError as error:
            # Whatever its words, the error is about `n` if nothing else had to change.
            completions = list(map(self._ask_alone, group))
            if sent == self.prepared(group)[0] and not _is_about_the_prompt(error):
                self._choices.note_refusal(len(group))
            return completions
        self._choices.note_reply(len(group), len(choices))
        doubted = self._choices.doubted(choices)
        for number, choice in choices.items():
            if number in doubted or has_failed(choice):
                choices[number] = Completion(usage=choice.usage)  # only its cost is kept
            else:
                self.save(group[number], choice)
        completions = [self._ask_alone(request, choices.get(n)) for n, request in enumerate(group)]
        if doubted:
            self._choices.note_check(completions)
        return completions

    def _ask_together(self, group: list[OurRequest]) -> dict[int, Completion]:
        body, reader = self.prepared(group)
        # A server may write the choices one after another.
        return reader.completions_in(self.server.post(body, self.timeout * len(group)))

    def _ask_alone(self, request: Any, earlier: Completion | None = None) -> Completion:
        """The `earlier` try if it brought an answer. A reply with no content is asked for again."""
        if earlier and not earlier.is_empty_reply:
            return earlier
        completion, wanted = earlier, self._payload(request)
        has_had_a_try = bool(earlier and earlier.request)
        tries = request.tries_while_empty if isinstance(request, OurRequest) else TRIES_WHILE_EMPTY
        for _ in range(has_had_a_try, tries):
            try:
                reply, sent = self.server.complete(wanted, self.timeout)
            except TooLongError:
                if isinstance(request, OurRequest) and request.token_limit <= request.gives_up_at:
                    return Completion(finish_reason=OUTGROWN)
                raise
            (latest,) = self._reader([request], wanted, sent).completions_in(reply).values()
            completion = latest.after(completion) if completion else latest
            if not completion.is_empty_reply:
                break
        assert completion
        self.save(request, completion)
        return completion

    def save(self, request: Any, completion: Completion) -> None:
        if not completion.is_empty_reply:  # another try may bring an answer
            response = _response_to(request, completion)
            self.cache_hook.add_partial("generate_until", request.args, response)

    def prepared(self, group: list[OurRequest]) -> tuple[dict[str, Any], ReplyReader]:
        """One request for a group, as the server is known to take it, and its reply's reader."""
        wanted = self._payload(group[0])
        sent = self.server.without_rejected(wanted)
        choices = {"n": len(group)} if len(group) > 1 else {}
        return sent | choices, self._reader(group, wanted, sent)

    def _payload(self, request: Any) -> dict[str, Any]:
        prompt, settings = request.args
        is_text = isinstance(prompt, str)
        messages = [{"role": "user", "content": prompt}] if is_text else json.loads(prompt.prompt)
        body = self._create_payload(
            messages, True, deepcopy(settings), self._seed, self._eos_string
        )
        body["stop"] = [stop for stop in body["stop"] if stop != EARLY_STOP]
        wanted = {name: value for name, value in body.items() if value != []}
        if not isinstance(request, OurRequest):
            return wanted
        if request.is_sampled and "temperature" not in settings:
            del wanted["temperature"]  # lm-eval's 0 would overrule the server's default
        return wanted if _is_openai(self.base_url) else NO_PENALTIES | wanted

    def _reader(
        self, group: list[Any], wanted: dict[str, Any], sent: dict[str, Any]
    ) -> ReplyReader:
        settings = group[0].args[1]
        # A run lists the distinct settings that it sent, and each sample has a seed of its own.
        unlisted = {"model", "messages", *(["seed"] if settings.get("do_sample") else [])}
        listed = public_settings({k: v for k, v in sent.items() if k not in unlisted})
        our_penalties = NO_PENALTIES.keys() - settings.keys()
        rejected = [name for name in wanted if name not in sent and name not in our_penalties]
        return ReplyReader(
            len(group),
            wanted["max_tokens"],
            wanted.get("stop", []),
            self.think_end_token,
            ServerRequest(listed, rejected),
        )


def _response_to(request: Any, completion: Completion) -> Completion | str:
    return completion if isinstance(request, OurRequest) else completion.text


def _is_about_the_prompt(error: openai.APIError) -> bool:
    if not isinstance(error, openai.APIStatusError):
        return False
    return bool(reply_in_place_of(error.status_code, error.response.text))
