"""A team's own engine as an lm-eval back end."""

from collections.abc import Callable
from typing import Any

from lm_eval.api.model import LM
from lm_eval.models.utils import postprocess_generated_text

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.options import Options
from ctg_tasks.tasks.layout import EARLY_STOP


class FunctionLM(LM):  # type: ignore[misc]
    tokenizer_name = ""

    def __init__(self, generate: Callable[..., Any], tokenizer: Any, options: Options) -> None:
        super().__init__()
        self._generate, self.tokenizer, self._options = generate, tokenizer, options

    def apply_chat_template(self, chat_history: Any, add_generation_prompt: bool = True) -> Any:
        extra = {"add_generation_prompt": add_generation_prompt, **self._options.chat_template_args}
        return self.tokenizer.apply_chat_template(chat_history, tokenize=False, **extra)

    def chat_template(self, chat_template: bool = False) -> str:
        return str(self.tokenizer.get_chat_template())

    def generate_until(self, requests: list[Any]) -> list[str]:
        alike: dict[str, list[Any]] = {}
        for request in requests:
            alike.setdefault(repr(request.args[1]), []).append(request)
        answers: dict[int, str] = {}
        for group in alike.values():
            size = self._options.batch_size or len(group)
            for batch in (group[start : start + size] for start in range(0, len(group), size)):
                answers |= zip(map(id, batch), self._answer(batch), strict=True)
        return [answers[id(request)] for request in requests]

    def _answer(self, batch: list[Any]) -> list[str]:
        options = dict(batch[0].args[1])
        options.pop("do_sample", None)
        until = options.pop("until", None) or []
        stop = [
            each for each in ([until] if isinstance(until, str) else until) if each != EARLY_STOP
        ]
        options |= {"max_new_tokens": options.pop("max_gen_toks"), "stop": list(stop)}
        texts = self._generate([request.args[0] for request in batch], **options)
        is_list = isinstance(texts, list | tuple) and len(texts) == len(batch)
        if not is_list or not all(isinstance(text, str) for text in texts):
            raise CTGError(
                f"generate must return a list of {len(batch)} strings, one for each prompt, "
                f"and returned {texts!r:.120}"
            )
        return [postprocess_generated_text(text, stop, None) for text in texts]

    def loglikelihood(self, requests: list[Any]) -> Any:
        raise NotImplementedError("Our tasks only generate.")

    loglikelihood_rolling = loglikelihood
