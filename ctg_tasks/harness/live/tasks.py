"""Running tasks through lm-eval on a model that is still being trained."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from unittest.mock import patch

from lm_eval import simple_evaluate
from lm_eval.api.instance import Instance
from lm_eval.loggers import EvaluationTracker

from ctg_tasks.errors import CTGError
from ctg_tasks.harness.discovery import own_task_manager
from ctg_tasks.harness.live.model import LiveLM
from ctg_tasks.harness.live.processes import Processes
from ctg_tasks.harness.live.quiet import OnceEachTask, quiet_harness
from ctg_tasks.harness.live.state import borrowed, generating_model, random_state_kept
from ctg_tasks.suites.settings import Settings

T = TypeVar("T")


@dataclass
class LiveTasks:
    """Tasks, with the conditions to run them under. Making one loads them, and so checks them.

    Attributes:
        metrics: The metrics of each task, with groups opened.
        group_metrics: The metrics of each group that has any.
    """

    names: Sequence[str]
    include_paths: Sequence[Path]
    settings: Settings
    limit: int | None
    batch_size: int
    gen_kwargs: Mapping[str, Any]
    chat_template: bool | None
    chat_template_args: Mapping[str, Any]
    metrics: dict[str, list[str]] = field(init=False)
    group_metrics: dict[str, list[str]] = field(init=False)

    def __post_init__(self) -> None:
        self._warnings = OnceEachTask()
        with random_state_kept(), quiet_harness(self._warnings):
            manager = self._manager()
            for name in set(self.names) - set(manager.all_tasks):
                raise CTGError(f'lm-eval cannot find "{name}". It reads UTF-8 files named *.yaml.')
            loaded = manager.load(list(self.names))
        tasks = loaded["tasks"]
        self.metrics = {name: list(task.higher_is_better()) for name, task in tasks.items()}
        self.group_metrics = {
            name: [each.metric for each in group.aggregate_metric_list]
            for name, group in loaded["groups"].items()
            if group.aggregate_metric_list
        }
        self._trials = {
            name: (task.longest_prompt(), task.config.generation_kwargs | self.gen_kwargs)
            for name, task in tasks.items()
        }

    def rehearse(self, model: Any, tokenizer: Any) -> None:
        """Generates one token for each task, to raise now for what would fail every evaluation."""
        model = generating_model(model)
        with borrowed(model), quiet_harness(self._warnings):
            lm = self._back_end(model, tokenizer, Processes())
            uses_chat = self._uses_chat_template(lm)
            for name, (prompt, generation) in self._trials.items():
                size = len(lm.tok_encode(prompt))
                if lm.backend == "causal" and size + generation["max_gen_toks"] > lm.max_length:
                    raise CTGError(
                        f"{name} allows {generation['max_gen_toks']} new tokens, but the model's "
                        f"context holds {lm.max_length}, and a prompt takes {size}. Lower "
                        'gen_kwargs={"max_gen_toks": N} or num_fewshot.'
                    )
                try:
                    if uses_chat:
                        prompt = lm.apply_chat_template([{"role": "user", "content": prompt}])
                    arguments = (prompt, generation | {"max_gen_toks": 1, "min_new_tokens": None})
                    lm.generate_here([Instance("generate_until", {}, arguments, 0, (name, 0, 1))])
                except Exception as error:
                    raise CTGError(
                        f"The model cannot generate for {name}: {type(error).__name__}: {error} "
                        "Check gen_kwargs, and that the tokenizer is the model's own."
                    ) from error

    def run(
        self,
        model: Any,
        tokenizer: Any,
        model_name: str,
        processes: Processes,
        finish: Callable[[dict[str, Any]], T],
    ) -> T:
        """The first process gives lm-eval's results to `finish`, and all get what it returns."""
        model = generating_model(model)

        def lead() -> T:
            lm = self._back_end(model, tokenizer, processes)
            return finish(self._evaluate(lm, model_name))

        def generate(requests: list[Instance]) -> list[str]:
            return self._back_end(model, tokenizer, processes).generate_here(requests)

        with borrowed(model), quiet_harness(self._warnings):
            return processes.run(lead, generate)

    def _evaluate(self, lm: LiveLM, model_name: str) -> dict[str, Any]:
        tracker = EvaluationTracker()
        model_args: dict[str, Any] = {"pretrained": model_name}
        if self.chat_template_args:
            model_args["chat_template_args"] = dict(self.chat_template_args)
        # lm-eval returns no results where this variable is not 0.
        with patch.dict(os.environ, LOCAL_RANK="0"):
            results = simple_evaluate(
                model=lm,
                model_args=model_args,
                tasks=list(self.names),
                task_manager=self._manager(),
                limit=self.limit,
                batch_size=self.batch_size,
                gen_kwargs=dict(self.gen_kwargs) or None,
                apply_chat_template=self._uses_chat_template(lm),
                evaluation_tracker=tracker,
                random_seed=None,
                numpy_random_seed=None,
                torch_random_seed=None,
            )
        tracker.general_config_tracker.log_end_time()
        return {**results, **asdict(tracker.general_config_tracker)}

    def _manager(self) -> Any:
        return own_task_manager(self.include_paths, self.settings.to_metadata())

    def _back_end(self, model: Any, tokenizer: Any, processes: Processes) -> LiveLM:
        return LiveLM(model, tokenizer, self.batch_size, self.chat_template_args, processes)

    def _uses_chat_template(self, lm: LiveLM) -> bool:
        has_one = bool(lm.tokenizer.chat_template)
        if self.chat_template and not has_one:
            raise CTGError("chat_template=True, but the tokenizer has none. Leave the option out.")
        return has_one if self.chat_template is None else self.chat_template
