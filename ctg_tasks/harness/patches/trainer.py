"""What a Trainer lets no callback do: log, name the best checkpoint, guide early stopping.

Nor does it tell a schedule-free optimizer that a callback is evaluating.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from transformers import EarlyStoppingCallback, Trainer, TrainerCallback


def log_figures(trainer: Trainer, figures: Mapping[str, float]) -> None:
    # Logging clears this flag, which would drop the step's loss from the log.
    should_log = trainer.control.should_log
    defined = {name: value for name, value in figures.items() if not math.isnan(value)}
    # Not a subclass's: TRL's would empty its running averages into our entry.
    Trainer.log(trainer, defined)
    trainer.control.should_log = should_log


def keep_if_best(value: float, args: Any, state: Any, control: Any) -> None:
    """Notes and saves a new best checkpoint, for a Trainer that runs no evaluation of its own."""
    sign = 1 if args.greater_is_better else -1
    is_best = state.best_metric is None or sign * value > sign * state.best_metric
    if math.isnan(value) or not is_best:
        return
    state.best_metric = value
    if args.save_strategy != "no":
        state.best_global_step = state.global_step
        control.should_save = True


def precede_early_stopping(callback: TrainerCallback, trainer: Trainer) -> None:
    """Moves early stopping behind our callback: it sees only figures that earlier ones added."""
    callbacks = trainer.callback_handler.callbacks
    earlier = callbacks[: callbacks.index(callback) + 1]
    stoppers = [other for other in earlier if isinstance(other, EarlyStoppingCallback)]
    others = [other for other in earlier if other not in stoppers]
    # A new list, because the Trainer is in the middle of walking the old one.
    trainer.callback_handler.callbacks = others + stoppers + callbacks[len(earlier) :]


def spare_patience(trainer: Trainer) -> None:
    """Takes back the patience that early stopping is about to spend on a failed evaluation."""
    for callback in trainer.callback_handler.callbacks:
        if isinstance(callback, EarlyStoppingCallback):
            callback.early_stopping_patience_counter -= 1


@contextmanager
def averaged_weights(trainer: Trainer) -> Iterator[None]:
    """Meanwhile, a schedule-free optimizer's model has the averaged weights that are worth saving.

    Its own way back rounds them, so the training weights are put back from a copy.
    """
    optimizer: Any = getattr(trainer.optimizer, "optimizer", trainer.optimizer)
    groups = getattr(optimizer, "param_groups", ())
    if not any(group.get("train_mode") for group in groups):
        yield
        return
    copies = [(p, p.detach().to("cpu", copy=True)) for group in groups for p in group["params"]]
    optimizer.eval()
    try:
        yield
    finally:
        optimizer.train()
        for weights, copy in copies:
            weights.data.copy_(copy)
