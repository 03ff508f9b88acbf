"""A model's overall score: which figures count, and the formula that joins them.

Places, comparisons, the best step, the callback and boards all get it from here.
"""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE, credit_for
from ctg_tasks.stats.estimate import Estimate, Scale, undefined
from ctg_tasks.stats.paired import average
from ctg_tasks.tasks.definition import Role

Column = tuple[str, str]
"""A task and one of its metrics."""

# For captions: "Ranked by the mean of …". A cached score is kept only under these words.
FORMULA = "the mean"


def overall(parts: Mapping[Column, Estimate]) -> Estimate:
    return average(list(parts.values()))


def overall_value(values: Mapping[Column, float]) -> float:
    """The overall score of plain numbers, whose standard errors are not at hand."""
    return overall({column: undefined(Scale.ANY, n) for column, n in values.items()}).value


class Task(Protocol):
    """A suite, or its saved run."""

    @property
    def role(self) -> Role: ...

    @property
    def metrics(self) -> Sequence[str]: ...


def deciding_metric(task: Task) -> str:
    """The metric that a task is ranked by: `sound_score` if it has that, or else its headline.

    A headline that is no mean of what each answer earns, such as `pbleu`, always decides.
    """
    headline = task.role.headline
    return SOUND_SCORE if SOUND_SCORE in task.metrics and credit_for(headline) else headline


def score_columns(tasks: Mapping[str, Task]) -> list[Column]:
    """The figures that the overall score is made of: each task's deciding metric.

    As long as others remain, it leaves out the tasks without `sound_score`, then control tasks,
    then metrics for which higher is not better. If all are such metrics, only the first counts.
    """
    columns = [(name, deciding_metric(task)) for name, task in tasks.items()]
    columns = [column for column in columns if SOUND_SCORE in tasks[column[0]].metrics] or columns
    columns = [column for column in columns if not tasks[column[0]].role.control_of] or columns
    return [column for column in columns if METRICS[column[1]].higher_is_better] or columns[:1]


def sign_of(metric: str) -> int:
    """-1 if less of the metric is better, and otherwise 1."""
    return -1 if METRICS[metric].higher_is_better is False else 1
