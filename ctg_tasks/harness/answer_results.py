"""What our task's `process_results` returns."""

from collections.abc import Mapping, Sequence
from typing import Any

from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.writer import names_with_numbers


class AnswerResults(dict[str, Any]):
    """lm-eval reads this in three ways, and each must get something else.

    It copies the contents into the answer's row of the samples file, and lists `keys()` as that
    row's `metrics`. It collects `items()` for the `figures`, which need whole outcomes.
    """

    def __init__(self, fields: Mapping[str, Any], figures: Sequence[str], outcome: Outcome) -> None:
        super().__init__(fields)
        self._metrics = names_with_numbers(fields)
        self._figures = figures
        self._outcome = outcome

    def keys(self) -> list[str]:  # type: ignore[override]
        return self._metrics

    def items(self) -> list[tuple[str, Outcome]]:  # type: ignore[override]
        return [(name, self._outcome) for name in self._figures]
