"""A team's own engine, given as a function of prompts, as a back end of lm-eval."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from lm_eval.api.model import LM
from lm_eval.models.utils import postprocess_generated_text

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.tasks.item import EARLY_STOP


class TokenizerOnly:
    """The part of a back end that formats prompts, for when no model is loaded."""

    def __init__(
        self, tokenizer: Any, template_args: Mapping[str, Any], model_args: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self.tokenizer, self.chat_template_args = tokenizer, template_args
        self.model_args = model_args

    def apply_chat_template(self, chat_history: Any, add_generation_prompt: bool = True) -> Any:
        options = {"add_generation_prompt": add_generation_prompt, **self.chat_template_args}
        return self.tokenizer.apply_chat_template(chat_history, tokenize=False, **options)

    def chat_template(self, chat_template: bool = False) -> str:
        has_source = getattr(self.tokenizer, "chat_template", None)
        return str(self.tokenizer.get_chat_template()) if has_source else ""


class FunctionLM(TokenizerOnly, LM):  # type: ignore[misc]
    """Without a `batch_size`, all prompts of equal settings go to `generate` in one call."""

    def __init__(
        self,
        generate: Callable[..., Any],
        tokenizer: Any,
        template_args: Mapping[str, Any],
        batch_size: int | None,
    ) -> None:
        super().__init__(tokenizer, template_args, {})
        self._generate, self._batch_size = generate, batch_size

    def generate_until(self, requests: list[OurRequest]) -> list[str]:
        by_settings = defaultdict(list)
        for request in requests:
            by_settings[repr(request.settings)].append(request)
        texts: dict[int, str] = {}
        for group in by_settings.values():
            size = self._batch_size or len(group)
            for start in range(0, len(group), size):
                batch = group[start : start + size]
                texts.update(zip(map(id, batch), self._generate_batch(batch), strict=True))
        return [texts[id(request)] for request in requests]

    def _generate_batch(self, batch: list[OurRequest]) -> list[str]:
        options = {k: v for k, v in batch[0].settings.items() if k not in ("do_sample", "until")}
        stops = [stop for stop in batch[0].stop_strings if stop != EARLY_STOP]
        options |= {"max_new_tokens": options.pop("max_gen_toks"), "stop": list(stops)}
        texts = self._generate([request.prompt for request in batch], **options)
        is_list = isinstance(texts, list | tuple) and len(texts) == len(batch)
        if not is_list or not all(isinstance(text, str) for text in texts):
            raise CTGError(
                f"generate must return a list of {len(batch)} strings, one for each prompt, "
                f"and returned {texts!r:.120}"
            )
        return [postprocess_generated_text(text, stops, None) for text in texts]

    def loglikelihood(self, requests: list[Any]) -> Any:
        raise NotImplementedError("Our tasks only generate.")

    loglikelihood_rolling = loglikelihood
