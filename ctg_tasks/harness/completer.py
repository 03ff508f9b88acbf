"""Gets completions from whichever back end a job has, so that all give the same answers."""

import copy
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from lm_eval.api.model import CachingLM
from more_itertools import chunked, flatten
from tqdm import tqdm

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.settings import PREFIX
from ctg_tasks.harness.abilities import Abilities, class_names
from ctg_tasks.harness.backends import chat
from ctg_tasks.harness.cache import CompletionCache, LMWithOwnCache
from ctg_tasks.harness.chat_template import TokenizedPrompt
from ctg_tasks.harness.metering import Stopwatch, with_token_counts
from ctg_tasks.harness.patches.decoding import neutral_config
from ctg_tasks.harness.patches.vllm import with_samples_together
from ctg_tasks.harness.patches.weights import check_loading, weights_as_saved
from ctg_tasks.harness.reasoning_format import ReasoningDecoder, ReasoningFormat, unknown_format_of
from ctg_tasks.harness.reasoning_room import with_room_to_reason
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.io.files import file_state
from ctg_tasks.runs.identity import deciding_arguments, without_secrets
from ctg_tasks.scoring.judging import with_request_details

# Some of lm-eval's back ends cache nothing until they have answered every request of a call.
_REQUESTS_A_CALL = 512
# Text can encode to fewer tokens than were generated, so only a clear margin shows an ending.
_SURELY_ENDED_BELOW = 0.8
# lm-eval waits so many seconds for any reply. We add the time that a busy server takes to write it.
_STOCK_TIMEOUT = 300
_SLOWEST_TOKENS_A_SECOND = 4


class Completer:
    """Answers our requests with a job's back end, through its cache if it has one.

    Attributes:
        lm: The back end, without its cache.
        cache_to_forget: The cache, once it holds answers of a server whose weights could change.
    """

    def __init__(self, lm: Any, model_args: Mapping[str, Any], only_our_tasks: bool) -> None:
        self._caching_lm = lm if isinstance(lm, CachingLM) else None
        self.lm = lm.lm if self._caching_lm else lm
        self._model_args = lm.model_args if isinstance(lm, LMWithOwnCache) else model_args
        self.abilities = Abilities.of(self.lm)
        self.seed = self._model_args.get("seed")  # the run's, if the user has given one
        self.cache_to_forget: CompletionCache | None = None
        if self.abilities.is_transformers:
            check_loading(self.lm)
        self._chat_lm = chat.in_place_of(self.lm, self._model_args, only_our_tasks)

    def complete(self, requests: list[OurRequest]) -> list[Completion]:
        if not requests:
            return []
        with self._our_backend() as lm:
            cache = self._cache_of(lm)
            generate, look_up = partial(self._generate, lm, cache), partial(self.look_up, cache)
            completions = with_room_to_reason(generate, requests, self.abilities, look_up)
        strips = self.abilities.strips_reasoning
        return [
            with_request_details(completion, request.prompt, request.token_limit, strips)
            for request, completion in zip(requests, completions, strict=True)
        ]

    def look_up(self, cache: CompletionCache | None, request: OurRequest) -> Completion | None:
        """The cached answer to one try, at the request's present token limit."""
        hit = cache and cache.get(*request.args)
        return self._as_returned([request], [hit])[0] if hit else None

    @contextmanager
    def _our_backend(self) -> Iterator[Any]:
        """Our back end for the same model or server, where we have one. Otherwise the job's."""
        lm = self.lm
        if not self.abilities.is_transformers:
            yield self._chat_lm or lm
            return
        from ctg_tasks.harness.backends.recording import HFLM, RecordingHFLM  # it imports torch

        with weights_as_saved(lm), neutral_config(lm.model):
            # A subclass of `hf` may generate in a way of its own, so it is left in place.
            yield RecordingHFLM.sharing_model_of(lm) if type(lm) is HFLM else lm

    def _generate(
        self, lm: Any, cache: CompletionCache | None, requests: list[OurRequest]
    ) -> list[Completion]:
        lm = self._adjusted_for(requests, lm)
        cached = [cache and cache.get(*request.args) for request in requests]
        missing = [request for request, hit in zip(requests, cached, strict=True) if not hit]
        saves_as_it_goes = getattr(lm, "returns_completions", False)  # as ours do
        in_one_call = not cache or saves_as_it_goes or self.abilities.restarts_for_each_call
        parts = chunked(missing, None if in_one_call else _REQUESTS_A_CALL)
        new = flatten([self._call(lm, cache, part) for part in parts])
        return self._as_returned(requests, [hit or next(new) for hit in cached])

    def _adjusted_for(self, requests: list[OurRequest], lm: Any) -> Any:
        """The back end, or a copy with what these requests need. Other benchmarks keep theirs."""
        if self.abilities.is_transformers:
            return lm
        if isinstance(requests[0].prompt, TokenizedPrompt):
            lm = copy.copy(lm)
            lm.tok_encode = lambda prompts, **_: [prompt.tokens for prompt in prompts]
        if "VLLM" in class_names(type(lm)) and any(request.sample for request in requests):
            lm = with_samples_together(lm)
        if self.abilities.is_server:
            lm = copy.copy(lm)
            if "seed" in self._model_args:
                vars(lm)["_seed"] = int(self._model_args["seed"])
            if "timeout" not in self._model_args and getattr(lm, "timeout", 0) == _STOCK_TIMEOUT:
                longest = max(request.token_limit for request in requests)
                lm.timeout += longest // _SLOWEST_TOKENS_A_SECOND
        return lm

    def _call(
        self, lm: Any, cache: CompletionCache | None, requests: list[OurRequest]
    ) -> list[Completion]:
        """One call of the back end. Its answers are cached with their time."""
        with Stopwatch(lm, cache) as stopwatch:
            completions = stopwatch.shared_out(list(map(Completion.of, _responses(lm, requests))))
        if cache is None:
            return completions
        is_ours = getattr(lm, "returns_completions", False)
        if not is_ours:
            completions = list(map(self._with_finish_reason, completions, requests))
        for request, completion in zip(requests, completions, strict=True):
            if not (is_ours and completion.is_empty_reply):  # another try may bring an answer
                cache.add_partial("generate_until", request.args, completion)
        return completions

    def _as_returned(
        self, requests: list[OurRequest], completions: list[Completion]
    ) -> list[Completion]:
        tagged = self._with_think_tags(requests, completions)
        return list(map(partial(with_token_counts, self.abilities), requests, completions, tagged))

    def _with_finish_reason(self, completion: Completion, request: OurRequest) -> Completion:
        """Marks a local engine's answer as ended by itself, if it is well short of the limit."""
        abilities = self.abilities
        may_hide_tokens = abilities.is_server or abilities.strips_reasoning
        if may_hide_tokens or not abilities.encode or not completion.text.strip():
            return completion
        tokens = len(abilities.encode(completion.text))
        has_ended = tokens < _SURELY_ENDED_BELOW * request.token_limit
        return completion.replace(finish_reason="stop") if has_ended else completion

    @cached_property
    def _own_format(self) -> ReasoningFormat | None:
        return unknown_format_of(getattr(self.lm, "tokenizer", None))

    def _with_think_tags(
        self, requests: list[OurRequest], completions: list[Completion]
    ) -> list[Completion]:
        """Rewrites reasoning that is marked in a format which only the model's tokenizer knows."""
        own_format = self._own_format
        if own_format is None or self.abilities.strips_reasoning:
            return completions
        return [
            completion.replace(text=own_format.as_think_tags(request.prompt, completion.text))
            if isinstance(request.prompt, str) and completion.text
            else completion
            for request, completion in zip(requests, completions, strict=True)
        ]

    def _cache_of(self, lm: Any) -> CompletionCache | None:
        if self._caching_lm is None:
            return None
        if isinstance(self._caching_lm, LMWithOwnCache):
            return self._caching_lm.cache
        deciding = deciding_arguments(self._model_args)
        args = {name: value for name, value in deciding.items() if not name.startswith(PREFIX)}
        identity = [type(self.lm).__name__, sorted(args.items()), *_model_identity(lm, args)]
        cache = CompletionCache(self._caching_lm.dbdict, f"ctg-{short_hash(identity)}-")
        if self.abilities.is_server and not chat.is_pinned(lm.base_url, getattr(lm, "model", "")):
            self.cache_to_forget = cache
        return cache


def _responses(lm: Any, requests: list[OurRequest]) -> list[Any]:
    """A back end that takes no seed gets none, and draws from its own generator."""
    if any(request.is_sampled for request in requests) and not Abilities.of(lm).takes_seed:
        requests = [request.without_seed() for request in requests]
    return list(lm.generate_until(requests))


def _model_identity(lm: Any, model_args: Mapping[str, Any]) -> list[object]:
    """What tells a model from others: its weights in memory, or else its server and its files."""
    model = getattr(lm, "model", None)
    if hasattr(model, "named_parameters"):
        # The delimiters decide which special tokens a cached answer has kept.
        return [_weights_digest(model), *sorted(ReasoningDecoder(lm.tokenizer).delimiters)]
    url = without_secrets(str(getattr(lm, "base_url", "")))
    served_name = model if isinstance(model, str) else ""
    tokenizer_name = getattr(lm, "tokenizer_name", "") if getattr(lm, "tokenizer", None) else ""
    texts = [text for text in model_args.values() if isinstance(text, str) and len(text) < 250]
    return [(url, served_name), tokenizer_name, *(_file_states(Path(text)) for text in texts)]


def _file_states(path: Path) -> list[object]:
    return [file_state(file) for file in (sorted(path.glob("*.*")) if path.is_dir() else [path])]


def _weights_digest(model: Any) -> str:
    import torch

    digest = hashlib.sha256()
    for name, weights in tqdm(list(model.named_parameters()), "Hashing the weights", delay=3):
        digest.update(name.encode())
        local = weights.to_local() if hasattr(weights, "to_local") else weights.data
        if not local.is_meta:  # an offloaded weight is not in memory, so only its name counts
            digest.update(local.detach().reshape(-1).view(torch.uint8).cpu().numpy())
    return digest.hexdigest()
