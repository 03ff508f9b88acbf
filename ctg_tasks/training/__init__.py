"""Scoring a model while it trains, and rewards and prompts to train it with."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ctg_tasks.training.prompts import training_prompts
from ctg_tasks.training.rewards import compute_score, reward

if TYPE_CHECKING:
    from ctg_tasks.training.callback import CTGCallback
    from ctg_tasks.training.evaluation import evaluate_function, evaluate_model
    from ctg_tasks.training.sense import SenseReward

__all__ = [
    "CTGCallback",
    "SenseReward",
    "compute_score",
    "evaluate_function",
    "evaluate_model",
    "reward",
    "training_prompts",
]


def __getattr__(name: str) -> Any:
    # Late, so that a process which only gives rewards loads neither torch nor lm-eval.
    if name in __all__:
        module = {"CTGCallback": "callback", "SenseReward": "sense"}.get(name, "evaluation")
        return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
