"""A seeded sample of each run's failures, within the page's size."""

import heapq
import json
from collections.abc import Sequence
from dataclasses import dataclass

from ctg_tasks.files.display import printable
from ctg_tasks.files.plain import MEGABYTE
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.report.marking import LAYOUT, marked_response, sentence_spans
from ctg_tasks.runs.samples import Sample
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.suites.item import short_hash

SEED = 0
MOST_PER_RUN = 100
# More than fit in the page, and few enough to hold in memory.
MOST_IN_ALL = 8000
BYTES_IN_ALL = 5 * MEGABYTE
LONGEST_FIELD = 1500


@dataclass(frozen=True)
class Failures:
    """`total` of the `judged` prompts failed. Any prefix of `drawn`, as JSON, is a fair sample."""

    total: int
    judged: int
    drawn: list[str]


def quota_for(runs: int) -> int:
    return max(1, min(MOST_PER_RUN, MOST_IN_ALL // runs))


def sample_failures(run: TaskRun, samples: Sequence[Sample], quota: int) -> Failures:
    # By id, as for the metrics: several processes may log a prompt twice. The control arm
    # names no relation, so cannot fail to give it.
    judged = {s.outcome.id: s for s in samples if s.outcome.tags.get("arm") != "control"}
    failed = [name for name, sample in judged.items() if _failed(sample.outcome, run)]
    # The draw does not depend on the model, so models tend to show the same prompts.
    drawn = heapq.nsmallest(quota, failed, key=lambda name: short_hash([SEED, name]))
    cleanup = run.record["settings"].get("ctg_cleanup", True)
    return Failures(len(failed), len(judged), [_shown(judged[name], cleanup) for name in drawn])


def _failed(outcome: Outcome, run: TaskRun) -> bool:
    """A control task asks for the concepts, and not for their order."""
    verdict = outcome.verdict
    return not (verdict.passed or (run.is_control and verdict.measured.get("covered")))


def _shown(sample: Sample, cleanup: bool) -> str:
    verdict = sample.outcome.verdict
    noted = {"cut_off" if sample.outcome.cut_off else None, sample.outcome.degenerate}
    sentences = sentence_spans(sample, cleanup)
    return _json(
        {
            "id": _short(sample.outcome.id),
            "prompt": _short(sample.prompt),
            "reason": _short(verdict.reason),
            "flags": sorted(map(_short, {*verdict.flags, *filter(None, noted)})),
            "numbered": sentences is not None,
            "response": marked_response(sample.response, sentences, verdict.spans),
        }
    )


def _short(text: str) -> str:
    excess = len(text) - LONGEST_FIELD
    rest = f" [{excess:,} characters left out]" if excess > 0 else ""
    return printable(text[:LONGEST_FIELD], LAYOUT) + rest


def _json(value: object) -> str:
    """Without "<", no text can end the script element that holds this."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")


def as_json(runs: Sequence[tuple[int, str, str, Failures | None]]) -> str:
    """The browser's data, from each run's row number, label, task and failures."""
    depth = _depth_that_fits([failures.drawn for *_, failures in runs if failures])
    records = []
    for row, label, task, failures in runs:
        counts = {"total": failures.total, "judged": failures.judged} if failures else None
        about = _json(
            {"row": row, "model": printable(label), "task": printable(task), "counts": counts}
        )
        drawn = ",".join(failures.drawn[:depth] if failures else [])
        records.append(f'{{"run":{about},"failures":[{drawn}]}}')
    return f"[{','.join(records)}]"


def _depth_that_fits(draws: list[list[str]]) -> int:
    """Every run shows the same number, so that none with long answers crowds the others out."""
    size = 0
    for depth in range(MOST_PER_RUN):
        size += sum(len(drawn[depth].encode()) for drawn in draws if depth < len(drawn))
        if size > BYTES_IN_ALL:
            return max(1, depth)
    return MOST_PER_RUN
