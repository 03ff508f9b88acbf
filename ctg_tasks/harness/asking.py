"""How our requests are put to whichever back end a job has, so that all give the same answers."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from lm_eval.api.model import CachingLM
from tqdm import tqdm

from ctg_tasks.core.completion import Completion
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.harness.backends import chat
from ctg_tasks.harness.backends.answers import Answers, Generate, OneModelsCache, resumably
from ctg_tasks.harness.patches.decoding import neutral_config
from ctg_tasks.harness.patches.weights import as_saved, check_loading
from ctg_tasks.harness.reasoning import with_room_to_reason
from ctg_tasks.harness.reasoning_format import reasoning_delimiters, unknown_format_of
from ctg_tasks.io.files import file_state
from ctg_tasks.runs.identity import deciding_arguments, without_secrets


def kinds_of(kind: type) -> set[str]:
    """By name, since importing lm-eval's classes would load torch or an engine."""
    return {base.__name__ for base in kind.__mro__}


def has_chat_template(lm: Any) -> bool:
    if kinds_of(type(lm)) & {"LocalChatCompletion", "AnthropicChat"}:
        return True
    own = getattr(getattr(lm, "tokenizer", None), "chat_template", None)
    return bool(own and getattr(lm, "tokenized_requests", True))


class Asker:
    """`lm` is the job's back end without its cache."""

    def __init__(self, lm: Any, model_args: Mapping[str, Any], is_alone: bool) -> None:
        model_args = lm.model_args if isinstance(lm, OneModelsCache) else model_args
        self._caching = lm if isinstance(lm, CachingLM) else None
        self.lm, self._args = lm.lm if self._caching else lm, model_args
        self._unidentified: Answers | None = None
        if "HFLM" in kinds_of(type(self.lm)):
            check_loading(self.lm)
        self._server = chat.in_place_of(self.lm, model_args, is_alone)

    def __call__(self, requests: list[Any]) -> list[Any]:
        with ExitStack() as stack:
            lm = stack.enter_context(self._at_its_best())
            generate = lm.generate_until
            if self._caching:
                answers = self._answers(lm)
                stack.enter_context(answers.filled_by(lm))
                is_ours = kinds_of(type(lm)) & {"RecordingHFLM", "CtgChatLM"}
                generate = partial(
                    answers.completed, generate if is_ours else partial(resumably, lm)
                )
            return with_room_to_reason(lm, partial(_in_think_tags, lm, generate), requests)

    @property
    def may_go_stale(self) -> bool:
        """The cache has answers from a server, whose weights cannot be seen."""
        return self._unidentified is not None

    def forget_if_unidentified(self) -> None:
        if self._unidentified:
            self._unidentified.forget()

    @contextmanager
    def _at_its_best(self) -> Iterator[Any]:
        """Our own back end in the place of lm-eval's, on the same model or server."""
        lm = self.lm
        if "HFLM" not in kinds_of(type(lm)):
            yield self._server or lm
            return
        from ctg_tasks.harness.backends.recording import RecordingHFLM  # late: it imports torch

        with as_saved(lm), neutral_config(lm.model):
            yield RecordingHFLM.like(lm) if type(lm) is RecordingHFLM.__base__ else lm

    def _answers(self, lm: Any) -> Answers:
        assert self._caching
        if isinstance(self._caching, OneModelsCache):
            return self._caching.answers
        args = {k: v for k, v in deciding_arguments(self._args).items() if k[:4] != "ctg_"}
        model = [type(self.lm).__name__, sorted(args.items()), *_what_answers(lm, args)]
        answers = Answers(self._caching.dbdict, f"ctg-{short_hash(model)}-")
        if hasattr(lm, "base_url") and not chat.is_pinned(lm.base_url, getattr(lm, "model", "")):
            self._unidentified = answers
        return answers


def _in_think_tags(lm: Any, generate: Generate, requests: list[Any]) -> list[Any]:
    """The answers, with reasoning in a format that only the model's tokenizer knows rewritten."""
    answers = list(map(Completion.of, generate(requests)))
    is_removed = getattr(lm, "think_end_token", None) is not None  # by lm-eval
    if is_removed or not (own := unknown_format_of(getattr(lm, "tokenizer", None))):
        return answers
    prompts = (request.args[0] for request in requests)
    return [
        answer.replace(text=own.as_think_tags(prompt, answer.text))
        if isinstance(prompt, str) and answer.text
        else answer
        for prompt, answer in zip(prompts, answers, strict=True)
    ]


def _what_answers(lm: Any, args: Mapping[str, Any]) -> Iterator[object]:
    """The weights in memory, or else the server or the files that the arguments name."""
    model = getattr(lm, "model", None)
    if hasattr(model, "named_parameters"):
        yield _digest(model)
        yield from sorted(reasoning_delimiters(lm.tokenizer))  # which the answers keep
        return
    yield without_secrets(str(getattr(lm, "base_url", ""))), model if isinstance(model, str) else ""
    yield getattr(lm, "tokenizer_name", "") if getattr(lm, "tokenizer", None) else ""
    for path in (Path(text) for text in args.values() if isinstance(text, str) and len(text) < 250):
        yield [file_state(file) for file in (sorted(path.glob("*.*")) if path.is_dir() else [path])]


def _digest(model: Any) -> str:
    import torch

    digest = hashlib.sha256()
    for name, weights in tqdm(list(model.named_parameters()), "Hashing the weights", delay=3):
        digest.update(name.encode())
        own = weights.to_local() if hasattr(weights, "to_local") else weights.data
        if not own.is_meta:  # it is not in memory, so only its name tells it apart
            digest.update(own.detach().reshape(-1).view(torch.uint8).cpu().numpy())
    return digest.hexdigest()
