"""What `process_results` hands to the aggregation.

lm-eval writes each payload to the samples file, once for every metric and error. So all of them
carry the outcome and the response as attributes, which survive pickling but are not written,
and only the headline metric's has content: the verdict.
"""

from collections.abc import Sequence
from typing import Any

from ctg_tasks.metrics.outcomes import Outcome


class _Verdict(dict[str, Any]):
    outcome: Outcome
    response: str


class _Blank(str):
    outcome: Outcome
    response: str


class Payloads:
    def __init__(self, metrics: Sequence[str], headline: str) -> None:
        # lm-eval first fills X_stderr with "N/A", so ours must come after X to replace it.
        self.keys = [key for name in metrics for key in (name, f"{name}_stderr")]
        self.headline = headline

    def of(self, outcome: Outcome, response: str) -> dict[str, Any]:
        blank, verdict = (
            _Blank(),
            _Verdict(outcome.verdict.to_dict(), generation=outcome.generation()),
        )
        blank.outcome = verdict.outcome = outcome
        blank.response = verdict.response = response
        payloads: dict[str, Any] = dict.fromkeys(self.keys, blank)
        payloads[self.headline] = verdict
        return payloads
