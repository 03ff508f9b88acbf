"""The line that ends a job of lm-eval, whose tables do not say which number counts."""

import atexit
import logging
import math
import shlex
import sys
from pathlib import Path

from ctg_tasks.harness.patches.job import Job
from ctg_tasks.io.display import number, printable
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.writer import ScoredTask
from ctg_tasks.scoring.overall import FORMULA, overall, score_columns
from ctg_tasks.stats.estimate import Figure

logger = logging.getLogger(__name__)


def log_closing_line(job: Job, scored: list[ScoredTask], folder: Path | str | None) -> None:
    """`folder` has the saved run, if there is one. The command prints its tables last of all, so
    there the line waits for the program's end."""
    line = _score_in_words(scored)
    if folder:
        line += f" Next: ctg leaderboard {shlex.quote(str(folder))}"

    def log() -> None:
        sys.stdout.flush()
        logger.warning("%s", printable(line))

    if job.is_the_command:
        atexit.register(log)
    else:
        log()


def _score_in_words(scored: list[ScoredTask]) -> str:
    tasks = {task.record.name: task for task in scored}
    columns = score_columns({name: task.record for name, task in tasks.items()})
    if any(math.isnan(tasks[name].record.figures[metric].value) for name, metric in columns):
        return "ctg-tasks: there is no overall score, since a task has none."
    if len(columns) == 1:
        ((name, metric),) = columns
        score, basis = tasks[name].record.figures[metric], f"the {metric} of {name}"
    else:
        parts = {(t, m): METRICS[m].compute(Outcomes(tasks[t].outcomes)) for t, m in columns}
        metrics = " or ".join(dict.fromkeys(metric for _, metric in columns))
        score, basis = Figure.of(overall(parts)), f"{FORMULA} {metrics} of {len(columns)} tasks"
    is_rate = all(METRICS[metric].is_rate for _, metric in columns)
    value, low, high = (
        f"{number(100 * n, 1)}%" if is_rate else number(n, 2)
        for n in (score.value, score.low, score.high)
    )
    interval = f"95% confidence interval {low} to {high}"
    if math.isnan(score.low):
        interval = "too few different prompts for a confidence interval"
    trial = (
        ", in a trial on only some prompts" if any(task.record.is_trial for task in scored) else ""
    )
    return f"ctg-tasks: the overall score is {value} ({interval}), {basis}{trial}."
