"""A task's figures, and the record of them that goes into the results file."""

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ctg_tasks.core.json_values import or_null, short_hash
from ctg_tasks.core.settings import Settings
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.scoring.collector import collector_paused
from ctg_tasks.scoring.judging import CHECKER_ERROR
from ctg_tasks.stats.estimate import Estimate, Scale, undefined
from ctg_tasks.tasks.item import Item
from ctg_tasks.tasks.roles import Role

logger = logging.getLogger(__name__)

RUN_FORMAT = 1


def _total(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))


@dataclass(frozen=True)
class Summary:
    outcomes: Outcomes
    estimates: dict[str, Estimate]

    def record(self) -> dict[str, Any]:
        """What a leaderboard needs when the samples are gone."""
        rows = self.outcomes.rows
        replies = [row.facts.reply for row in rows if row.facts.reply]
        sent = {repr(reply.sent): reply.sent for reply in replies}
        from_server = {
            "prompt_tokens": _total([reply.prompt_tokens for reply in replies]),
            "reasoning_tokens": _total([reply.reasoning_tokens for reply in replies]),
            "sent": list(sent.values()),
            "rejected": sorted({name for reply in replies for name in reply.rejected}),
        }
        return {
            "prompts": short_hash(row.id for row in rows),
            "size": len(rows),
            "tokens": _total([row.facts.tokens for row in rows]),
            **(from_server if replies else {}),
            "intervals": {
                name: [or_null(bound) for bound in each.interval]
                for name, each in self.estimates.items()
            },
            "clusters": {name: len(each.clusters) for name, each in self.estimates.items()},
            # These cannot be computed again from the samples without their models.
            "influence": {
                name: dict(zip(each.clusters, each.influence.tolist(), strict=True))
                for name, each in self.estimates.items()
                if name in NEURAL and math.isfinite(each.stderr)
            },
        }


def task_metadata(
    version: object,
    signature: str,
    role: Role,
    metrics: Sequence[str],
    settings: Settings,
    generation: Mapping[str, Any],
    items: Sequence[Item] = (),
) -> dict[str, Any]:
    """The task's `metadata` in the results file. `Summary.record` completes its `ctg` entry."""
    record: dict[str, Any] = {
        "format": RUN_FORMAT,
        "role": role.to_dict(),
        "metrics": list(metrics),
        "settings": settings.to_metadata(),
        "default_generation": dict(generation),
    }
    if answers := list(dict.fromkeys(each.answer for item in items for each in item.examples)):
        record["examples"] = answers  # re-scoring must still know a copy
    return {"version": version, "signature": signature, "ctg": record}


@collector_paused()
def summarise(
    task: str, rows: Iterable[Outcome], metrics: Sequence[str], settings: Settings
) -> Summary:
    """Never raises: that would lose the generations. A figure that fails is NaN, and is logged."""
    outcomes = Outcomes(rows, settings.perplexity_model, settings.bleurt_model)
    estimates = dict.fromkeys(metrics, undefined(Scale.ANY))
    remedy = "Responses logged with --log_samples are kept: mend the cause, then `ctg rescore`."
    if failed := [row for row in outcomes.rows if CHECKER_ERROR in row.verdict.flags]:
        cause = f"{len(failed)} responses, first {failed[0].id}, {failed[0].verdict.reason}"
        logger.error("%s has no scores. On %s. %s", task, cause, remedy)
        return Summary(outcomes, estimates)
    for name in metrics:
        try:
            estimates[name] = METRICS[name].compute(outcomes)
        except Exception:
            logger.exception("%s: %s could not be computed. %s", task, name, remedy)
    return Summary(outcomes, estimates)
