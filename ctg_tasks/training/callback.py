"""The callback for transformers' `Trainer`."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transformers import Trainer, TrainerCallback

from ctg_tasks.core.callers import callers
from ctg_tasks.core.errors import CTGError, suggest, whole_number
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.harness.live.evaluation import Evaluation, Target
from ctg_tasks.harness.options import DEFAULT_TASKS, Options, Tasks
from ctg_tasks.harness.patches.trainer import (
    averaged_weights,
    keep_if_best,
    log_figures,
    precede_early_stopping,
    spare_patience,
)
from ctg_tasks.harness.processes import Processes
from ctg_tasks.io.files import PathLike, Paths
from ctg_tasks.training.evaluation import DEFAULT_BATCH_SIZE

logger = logging.getLogger(__name__)

FAILED, UNTRUSTED = "ctg_failed", "ctg_untrusted"


# The Trainer adds this to metric_for_best_model, and dashboards file such figures under "eval/".
PREFIX = "eval_"


@dataclass
class _Training:
    """One call of `Trainer.train`.

    Attributes:
        selecting: The figure of ours that chooses the best checkpoint, if one does.
        figures: Those of `step`, the last step that was evaluated.
    """

    name: str
    folder: Path
    selecting: str | None
    step: int | None = None
    figures: dict[str, float] = field(default_factory=dict)


class CTGCallback(TrainerCallback):
    """Scores the model at step 0, every so many steps and at the end, without changing training.

    The Trainer logs `eval_ctg_score` and each `eval_<task>/<metric>`, and any of them can be its
    `metric_for_best_model`. An evaluation that fails is logged, and training goes on.

    Args:
        tasks: Names of tasks or groups, or paths to suites, as a list or joined by commas.
        every_n_steps: By default, whenever the Trainer evaluates or saves.
        output_dir: Gets a `step-N` folder for each run. By default, `ctg` in the Trainer's.

    The other arguments are those of `evaluate_model`.
    """

    def __init__(
        self,
        tasks: Tasks = DEFAULT_TASKS,
        every_n_steps: int | None = None,
        output_dir: PathLike | None = None,
        *,
        limit: int | None = None,
        num_fewshot: int = 0,
        batch_size: int = DEFAULT_BATCH_SIZE,
        gen_kwargs: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        include_path: Paths = (),
        chat_template: bool | None = None,
        chat_template_args: Mapping[str, Any] | None = None,
    ) -> None:
        if every_n_steps is not None:
            every_n_steps = whole_number("every_n_steps", every_n_steps, 1)
        self._every_n_steps = every_n_steps
        self._output_dir = output_dir
        options = Options(
            tasks,
            limit=limit,
            num_fewshot=num_fewshot,
            batch_size=batch_size,
            gen_kwargs=gen_kwargs,
            settings=settings,
            include_path=include_path,
            chat_template=chat_template,
            chat_template_args=chat_template_args,
        )
        self._evaluation = Evaluation(options)
        self._training: _Training | None = None
        self._attached: Trainer | None = None

    def attach(self, trainer: Trainer) -> "CTGCallback":
        """Add this callback to a trainer. Returns itself."""
        self._attached = trainer
        if self not in trainer.callback_handler.callbacks:
            trainer.add_callback(self)
        return self

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        trainer = self._trainer()
        if sum(isinstance(other, CTGCallback) for other in trainer.callback_handler.callbacks) > 1:
            raise CTGError("Two CTGCallbacks would log under one name. Give one all the tasks.")
        selecting = _selecting_figure(args, self._evaluation.higher_is_better)
        has_no_schedule = args.save_strategy == "best" and args.eval_strategy == "no"
        if has_no_schedule and self._every_n_steps is None:
            raise CTGError("This Trainer never evaluates by itself. Give every_n_steps.")
        folder = Path(self._output_dir or Path(args.output_dir, "ctg")).expanduser()
        tokenizer = trainer.processing_class
        self._evaluation.check(trainer.model_wrapped, tokenizer, folder, Processes.of_group())
        if selecting:
            precede_early_stopping(self, trainer)
        name = str(args.output_dir)
        if state.is_hyper_param_search:  # its trials share the folder, and are other models
            trial = state.trial_name or f"trial-{short_hash([repr(state.trial_params)])}"
            name, folder = f"{name}/{trial}", folder / trial
        self._training = _Training(name, folder, selecting)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # Not in on_train_begin, when a later callback has yet to open its dashboard.
        if state.global_step == 0:
            self._evaluate(args, state, control)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        on_schedule = self._every_n_steps and state.global_step % self._every_n_steps == 0
        if on_schedule or self._trainer_calls_for_it(control):
            self._evaluate(args, state, control)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._trainer_calls_for_it(control):
            self._evaluate(args, state, control)

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """Adds the figure that chooses the best checkpoint to the Trainer's own metrics."""
        # After training the best checkpoint may be loaded, while the step is still the last.
        if self._training is None or self._training.selecting is None:
            return
        trainer, metrics = self._trainer(), kwargs["metrics"]
        if not trainer.is_in_train or not _is_last_dataset(trainer, metrics):
            return
        self._evaluate(args, state, control)
        # NaN beats nothing, where a missing figure would end the run with a KeyError.
        value = self._training.figures.get(self._training.selecting, math.nan)
        metrics[PREFIX + self._training.selecting] = value
        if math.isnan(value):
            spare_patience(trainer)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        # For data that runs out before max_steps. Other weights must not get this step's name.
        if not (args.load_best_model_at_end and state.best_model_checkpoint):
            self._evaluate(args, state, control, may_save=False)
        self._training = None

    def _trainer_calls_for_it(self, control: Any) -> bool:
        """Whether the Trainer is about to stop, or to evaluate or save on a schedule we follow."""
        follows = self._every_n_steps is None and (control.should_evaluate or control.should_save)
        return bool(follows or control.should_training_stop)

    def _evaluate(self, args: Any, state: Any, control: Any, may_save: bool = True) -> None:
        """Scores the model once for a step, and logs the figures."""
        training, step = self._training, state.global_step
        if training is None or training.step == step:
            return
        trainer = self._trainer()
        try:
            with averaged_weights(trainer):
                scores = self._evaluation.run(
                    trainer.model_wrapped,
                    trainer.processing_class,
                    Target.of(training.name, step, training.folder),
                    Processes.of_group(),
                )
        except Exception:
            logger.exception("The evaluation at step %d failed. Training goes on.", step)
            figures = {FAILED: 1.0}
        else:
            figures = {**scores.figures, UNTRUSTED: 1.0 if scores.doubts else 0.0}
            if scores.doubts and trainer.is_world_process_zero():
                doubts = " ".join(scores.doubts)
                logger.warning("The score at step %d cannot be trusted. %s", step, doubts)
        training.step, training.figures = step, figures
        log_figures(trainer, {PREFIX + name: value for name, value in figures.items()})
        # Step 0 has no checkpoint, so it cannot be the best.
        if training.selecting and args.eval_strategy == "no" and step and may_save:
            keep_if_best(figures.get(training.selecting, math.nan), args, state, control)

    def _trainer(self) -> Trainer:
        """The attached Trainer, or else the one that is calling. It hands itself to no callback."""
        if self._attached is not None:
            return self._attached
        for frame in callers():
            caller = frame.f_locals.get("self")
            if isinstance(caller, Trainer) and self in caller.callback_handler.callbacks:
                return caller
        raise CTGError(
            "No Trainer is calling. Use attach(trainer), or evaluate_model in other loops."
        )


def _selecting_figure(args: Any, higher_is_better: Mapping[str, bool | None]) -> str | None:
    """The figure of ours that `metric_for_best_model` names, if it names one."""
    name = (args.metric_for_best_model or "").removeprefix(PREFIX)
    if name not in higher_is_better:
        tasks = {figure.partition("/")[0] for figure in higher_is_better}
        looks_ours = name.startswith(("ctg_", "ordered_commongen")) or name.split("/")[0] in tasks
        has_no_other_source = name and args.eval_strategy == "no" and args.save_strategy == "best"
        if looks_ours or has_no_other_source:
            raise CTGError(
                f'metric_for_best_model is "{name}", which these tasks do not report. '
                f"{suggest(name, higher_is_better)}"
            )
        return None
    direction = higher_is_better[name]
    if direction not in (None, args.greater_is_better):
        raise CTGError(
            f"{'Higher' if direction else 'Lower'} is better for {name}, so the worst checkpoint "
            f"would be chosen. Set greater_is_better={direction}."
        )
    if args.load_best_model_at_end and args.save_strategy == "no":
        raise CTGError('load_best_model_at_end needs checkpoints. Set save_strategy="best".')
    return name


def _is_last_dataset(trainer: Trainer, metrics: Mapping[str, float]) -> bool:
    """Whether these are the last metrics of an evaluation. A dict of sets makes one call each."""
    if not isinstance(trainer.eval_dataset, dict):
        return True
    last = list(trainer.eval_dataset)[-1]
    return any(name.startswith(f"{PREFIX}{last}_") for name in metrics)
