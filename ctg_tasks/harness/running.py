"""One run of lm-eval in this process, without its index of stock tasks."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ctg_tasks.errors import CTGError
from ctg_tasks.harness.discovery import BACKEND, own_task_manager


@dataclass(frozen=True)
class Job:
    """What is asked of every model. The fields are lm-eval's options of the same names."""

    tasks: list[str]
    output_path: Path
    device: str
    batch_size: int
    limit: int | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    gen_kwargs: Mapping[str, Any] = field(default_factory=dict)
    system_instruction: str | None = None
    include_path: Path | None = None

    def task_manager(self) -> Any:
        return own_task_manager(filter(None, [self.include_path]), self.metadata)

    def describe_tasks(self) -> dict[str, Any]:
        """Each task's signature and settings. Loading them finds mistakes before any model."""
        try:
            tasks = self.task_manager().load(self.tasks)["tasks"]
        except (KeyError, ValueError) as error:
            raise CTGError(str(error.args[0]) if isinstance(error, KeyError) else error) from None
        return {name: task.config.metadata for name, task in tasks.items()}

    def import_backend(self) -> Any:
        import transformers.modeling_utils  # noqa: F401  (otherwise imported with the first model)

        from ctg_tasks.harness.hf_backend import CtgHFLM

        return CtgHFLM

    def load_model(self, model_args: Mapping[str, Any]) -> Any:
        return self.import_backend()(**model_args, device=self.device, batch_size=self.batch_size)

    def evaluate(
        self, model: Any, model_args: Mapping[str, Any], chat_template: bool, cache: Path
    ) -> "Evaluation | None":
        """None on every process but the first."""
        from lm_eval import simple_evaluate
        from lm_eval.loggers import EvaluationTracker

        tracker = EvaluationTracker(output_path=str(self.output_path))
        results = simple_evaluate(
            model=model,
            model_args=dict(model_args),
            tasks=self.tasks,
            batch_size=self.batch_size,
            device=self.device,
            use_cache=str(cache),
            limit=self.limit,
            evaluation_tracker=tracker,
            system_instruction=self.system_instruction,
            apply_chat_template=chat_template,
            gen_kwargs=dict(self.gen_kwargs) or None,
            task_manager=self.task_manager(),
        )
        if results is None:
            return None
        # This cache is keyed on the weights, so the leaderboard need not warn of sharing it.
        results["config"].update(model=BACKEND, use_cache=None)
        return Evaluation(results, tracker)

    def command(self, model_args: Mapping[str, Any], chat_template: bool) -> str:
        """The `lm_eval` command that gives the same scores."""
        plain = not any(set(str(value)) & set(",={") for value in model_args.values())
        pairs = ",".join(f"{key}={value}" for key, value in model_args.items())
        options = {
            "model": BACKEND,
            "model_args": pairs if plain else json.dumps(model_args),
            "tasks": ",".join(self.tasks),
            "device": self.device,
            "batch_size": self.batch_size,
            "limit": self.limit,
            "metadata": json.dumps(self.metadata) if self.metadata else None,
            "gen_kwargs": json.dumps(self.gen_kwargs) if self.gen_kwargs else None,
            "system_instruction": self.system_instruction,
            "include_path": self.include_path,
            "output_path": self.output_path,
        }
        words = ["lm_eval"]
        for name, value in options.items():
            words += [] if value is None else [f"--{name}", str(value)]
        return shlex.join([*words, "--log_samples", *["--apply_chat_template"] * chat_template])


@dataclass(frozen=True)
class Evaluation:
    """lm-eval's results, with the tracker that saves them."""

    results: dict[str, Any]
    tracker: Any

    def save(self) -> Path:
        """Returns the results file. lm-eval only warns when it cannot write one."""
        results, tracker = dict(self.results), self.tracker
        samples = results.pop("samples")
        tracker.save_results_aggregated(results=results, samples=samples)
        folder = Path(tracker.output_path) / tracker.general_config_tracker.model_name_sanitized
        path = folder / f"results_{getattr(tracker, 'date_id', '')}.json"
        if not path.is_file():
            raise CTGError(f"The results could not be saved in {folder}. Check space and rights.")
        for task in results["configs"]:
            tracker.save_results_samples(task_name=task, samples=samples[task])
        return Path(path)
