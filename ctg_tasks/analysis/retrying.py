"""What further turns gained, and how much of that is due to being told the reason."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ctg_tasks.analysis.rows import current_runs
from ctg_tasks.constraints.kinds.composite import AllOf
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome, Outcomes
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.record import total_known
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.scoring.feedback import ARMS, CONTROL, FEEDBACK
from ctg_tasks.scoring.overall import overall, score_columns
from ctg_tasks.stats.estimate import Estimate, Figure, Scale, mean_of
from ctg_tasks.stats.paired import difference

ALL_TASKS = "overall"


@dataclass(frozen=True)
class TurnFigures:
    """One arm after one turn. Turn 1 is the plain run, and has no arm.

    Attributes:
        asked: The prompts that were answered in this turn.
        outgrown: The prompts whose retries ended here, since they no longer fitted the context.
        score: `sound_score`, of each prompt's latest answer.
        gain: For the arm with feedback, its score minus the control's.
        broke: Of the constraints that the answers before had kept, the share that these break.
        tokens: Generated in this turn, and `prompt_tokens` sent, where the back end counts them.
    """

    model: Identity
    task: str
    title: str
    turn: int
    arm: str
    asked: int
    outgrown: int
    score: Figure
    gain: Figure | None
    broke: Figure
    tokens: int | None
    prompt_tokens: int | None


def retries(paths: Paths) -> list[TurnFigures]:
    """The figures of each run that has retries, by model, task, turn and arm."""
    by_file: dict[Path, list[TaskRun]] = {}
    for run in current_runs(load_runs(paths).runs):
        if run.retries_path.exists():
            by_file.setdefault(run.path, []).append(run)
    return [row for runs in by_file.values() for row in turn_figures(list(map(Retries.of, runs)))]


def turn_figures(tasks: Sequence[Retries]) -> Iterator[TurnFigures]:
    """The figures of each of one job's tasks, and then of their overall score."""
    model, turns = tasks[0].run.identity, {task.run.task: _turns(task) for task in tasks}
    records = {task.run.task: task.run.record for task in tasks}
    for name, record in records.items():
        yield from _figures(model, name, record.role.title, {name: turns[name]})
    if len(counted := score_columns(records)) > 1:
        yield from _figures(model, ALL_TASKS, "Overall", {name: turns[name] for name, _ in counted})


@dataclass(frozen=True)
class _ScoredTurn:
    """One turn of one arm. `changes` has the answer before and the new answer, for each prompt."""

    score: Estimate
    changes: list[tuple[Outcome, Outcome]]
    outgrown: int


_Turns = dict[tuple[int, str], _ScoredTurn]
"""By the turn's number and the arm."""


def _turns(task: Retries) -> _Turns:
    turns = {}
    for arm in ARMS:
        before = task.first
        for number, (latest, turn) in enumerate(task.history(arm), 1):
            score = METRICS[SOUND_SCORE].compute(Outcomes(s.outcome for s in latest.values()))
            changes = [(before[name].outcome, new.outcome) for name, new in turn.answers.items()]
            key = number, arm if number > 1 else ""
            turns[key] = _ScoredTurn(score, changes, len(turn.outgrown))
            before = latest
    return turns


def _figures(
    model: Identity, name: str, title: str, tasks: Mapping[str, _Turns]
) -> Iterator[TurnFigures]:
    """For the tasks taken together, at each turn that all of them reached."""
    shared = set.intersection(*(set(turns) for turns in tasks.values()))
    scores = {
        key: overall({(task, SOUND_SCORE): turns[key].score for task, turns in tasks.items()})
        for key in shared
    }
    for number, arm in sorted(shared, key=lambda key: (key[0], key[1] == CONTROL)):
        of_tasks, score = [turns[number, arm] for turns in tasks.values()], scores[number, arm]
        changes = [change for turn in of_tasks for change in turn.changes]
        usages = [usage for _, new in changes for usage in new.completion.usages]
        gain = difference(scores[number, CONTROL], score).estimate if arm == FEEDBACK else None
        yield TurnFigures(
            model,
            name,
            title,
            number,
            arm,
            asked=len(changes),
            outgrown=sum(turn.outgrown for turn in of_tasks),
            score=Figure.of(score),
            gain=Figure.of(gain) if gain else None,
            broke=Figure.of(_broken_share(changes if arm else [])),
            tokens=total_known([0, *(usage.completion_tokens for usage in usages)]),
            prompt_tokens=total_known([0, *(usage.prompt_tokens for usage in usages)]),
        )


def _broken_share(changes: list[tuple[Outcome, Outcome]]) -> Estimate:
    """Of the constraints that the earlier answers kept, the share that the new ones break."""
    clusters, is_broken = [], []
    for old, new in changes:
        for before, after in zip(_verdicts(old), _verdicts(new), strict=True):
            if before.passed:
                clusters.append(old.cluster)
                is_broken.append(not after.passed)
    names, indexes = np.unique(clusters, return_inverse=True)
    return mean_of(names.tolist(), indexes, is_broken, Scale.RATE)


def _verdicts(outcome: Outcome) -> Sequence[Verdict]:
    """One verdict for each of the prompt's constraints."""
    has_parts = json.loads(outcome.constraint)["kind"] == AllOf.kind
    return outcome.verdict.parts if has_parts else [outcome.verdict]
