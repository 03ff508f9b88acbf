"""What a task is on a leaderboard, as its YAML says."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from ctg_tasks.tasks.catalog import shipped_files
from ctg_tasks.tasks.definition import Definition, parse_definition

# Format 1 of a suite: without `headline`, the first of these that it lists, or else its first.
_DEFAULT_HEADLINES = ("coverage", "csr", "lc", "coverage_with_order")


class Role(NamedTuple):
    """`headline` is the metric that ranks. A control is a baseline for the tasks it names."""

    title: str
    headline: str
    control_of: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "control_of": list(self.control_of)}


def role_of(definition: Definition, metrics: Sequence[str]) -> Role:
    suite = definition.suite
    headline = suite.headline or _default_headline(metrics)
    return Role(suite.title or definition.name, headline, suite.control_of)


def saved_role(task: str, record: Mapping[str, Any]) -> Role:
    """Runs that did not save theirs take it from the shipped task of their name."""
    if (saved := record.get("role")) is not None:
        return Role(str(saved["title"]), saved["headline"], tuple(saved["control_of"]))
    headline, shipped = _default_headline(record["metrics"]), _shipped(task)
    return Role(task, headline) if shipped is None else role_of(shipped, [headline])


@cache
def _shipped(task: str) -> Definition | None:
    file = shipped_files().get(task)
    return parse_definition(file) if file and "suite" in file.data else None


def _default_headline(metrics: Sequence[str]) -> str:
    return next((name for name in metrics if name in _DEFAULT_HEADLINES), metrics[0])
