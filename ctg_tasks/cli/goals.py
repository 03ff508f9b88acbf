"""`ctg run --precision` and `--until-decided`: their options, and what they say at the end."""

from typing import TYPE_CHECKING

from ctg_tasks.analysis.comparison import check_tolerance
from ctg_tasks.analysis.stopping import DEFAULT_TOLERANCE, Decision, Goal, Precision, Round
from ctg_tasks.core.errors import CTGError
from ctg_tasks.output.overview import short_labels
from ctg_tasks.output.terminal import console, plain
from ctg_tasks.output.terminal.rounds import verdict

if TYPE_CHECKING:
    from ctg_tasks.runner.runner import Runner


def goal_of(
    precision: float | None, until_decided: bool, tolerance: float | None, others: list[str]
) -> Goal | None:
    if tolerance is not None and not until_decided:
        raise CTGError("--tolerance has no effect alone. Add --until-decided.")
    if until_decided:
        for flag in others + ["--precision"] * (precision is not None):
            raise CTGError(f"--until-decided does not go with {flag}. Leave one of them out.")
        check_tolerance(tolerance := DEFAULT_TOLERANCE if tolerance is None else tolerance)
        return Decision(tolerance)
    if precision is not None and "--limit" in others:
        raise CTGError("--precision chooses how many prompts are asked. Leave --limit out.")
    return None if precision is None else Precision(precision)


def rivals_among(runner: "Runner", names: list[str]) -> list[str]:
    models = runner.models(names)
    if len(rivals := [m for m in models if not runner.repeats_a_checkpoint(m, models)]) < 2:
        raise CTGError("--until-decided needs two models, or a folder of several checkpoints.")
    return rivals


def show_verdicts(runner: "Runner", goal: Goal, endings: list[Round], rivals: list[str]) -> None:
    if rivals and runner.failures:
        console().print(plain("This leaves out the models that failed:", "yellow"))
    labels = short_labels(rivals or list(runner.results))
    for last in endings:
        console().print(plain(verdict(last, goal, labels), "bold"))
