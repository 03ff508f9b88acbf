"""A model's overall score: which figures count, and the formula that joins them.

Places, comparisons, the best step, the callback and boards all get it from here.
"""

from collections.abc import Mapping

from ctg_tasks.metrics.catalog import METRICS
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
    """For figures whose errors are not at hand."""
    return overall({column: undefined(Scale.ANY, n) for column, n in values.items()}).value


def score_columns(roles: Mapping[str, Role]) -> list[Column]:
    """Control tasks, and headlines of which more is not better, count only if no other does."""
    columns = [(task, role.headline) for task, role in roles.items()]
    columns = [column for column in columns if not roles[column[0]].control_of] or columns
    return [column for column in columns if METRICS[column[1]].higher_is_better] or columns[:1]


def sign_of(metric: str) -> int:
    """-1 where less is better."""
    return -1 if METRICS[metric].higher_is_better is False else 1
