"""Letting one of our figures choose a Trainer's best checkpoint."""

import math
from collections.abc import Mapping
from typing import Any

from transformers import EarlyStoppingCallback, Trainer, TrainerCallback

from ctg_tasks.core.errors import CTGError, suggest

# The Trainer adds this to metric_for_best_model, and dashboards file such figures under "eval/".
PREFIX = "eval_"


def selecting_figure(args: Any, higher_is_better: Mapping[str, bool | None]) -> str | None:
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


def keep_if_best(value: float, args: Any, state: Any, control: Any) -> None:
    """What a Trainer does after an evaluation of its own, for one that runs none."""
    sign = 1 if args.greater_is_better else -1
    if math.isnan(value) or (
        state.best_metric is not None and sign * value <= sign * state.best_metric
    ):
        return
    state.best_metric = value
    if args.save_strategy != "no":
        state.best_global_step = state.global_step
        control.should_save = True


def precede_early_stopping(callback: TrainerCallback, trainer: Trainer) -> None:
    """Early stopping sees only the figures that earlier callbacks have added."""
    callbacks = trainer.callback_handler.callbacks
    earlier = callbacks[: callbacks.index(callback) + 1]
    stoppers = [each for each in earlier if isinstance(each, EarlyStoppingCallback)]
    others = [each for each in earlier if each not in stoppers]
    # A new list, because the Trainer is in the middle of walking the old one.
    trainer.callback_handler.callbacks = others + stoppers + callbacks[len(earlier) :]


def spare_patience(trainer: Trainer) -> None:
    """Early stopping is about to count a failed evaluation as one without improvement."""
    for each in trainer.callback_handler.callbacks:
        if isinstance(each, EarlyStoppingCallback):
            each.early_stopping_patience_counter -= 1
