"""What further turns gained, and how much of that is due to being told the reason."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ctg_tasks.analysis.rows import current_runs
from ctg_tasks.constraints.kinds.composite import AllOf
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.io.files import Paths
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcomes
from ctg_tasks.runs.identity import Identity
from ctg_tasks.runs.reader import load_runs
from ctg_tasks.runs.record import total_known
from ctg_tasks.runs.retries import Retries
from ctg_tasks.runs.samples import Sample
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
        outgrown: Those whose retries ended here, since they no longer fitted the context.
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
    runs = [run for run in current_runs(load_runs(paths).runs) if run.retries_path.exists()]
    jobs = dict.fromkeys(run.path for run in runs)
    return [
        figures
        for path in jobs
        for figures in turn_figures([Retries.of(run) for run in runs if run.path == path])
    ]


def turn_figures(tasks: Sequence[Retries]) -> Iterator[TurnFigures]:
    """For the tasks of one job, and then for their overall score."""
    steps = {task.run.task: dict(_steps(task)) for task in tasks}
    records = {task.run.task: task.run.record for task in tasks}
    counted = [task for task, _ in score_columns(records)]
    views = {task: [task] for task in steps} | ({ALL_TASKS: counted} if counted[1:] else {})
    for name, members in views.items():
        shared = [key for key in steps[members[0]] if all(key in steps[task] for task in members)]
        scores = {
            key: overall({(task, SOUND_SCORE): steps[task][key].score for task in members})
            for key in shared
        }
        for turn, arm in sorted(shared, key=lambda key: (key[0], key[1] == CONTROL)):
            own, score = [steps[task][turn, arm] for task in members], scores[turn, arm]
            changes = [change for step in own for change in step.changes]
            usages = [new.outcome.completion.usage for _, new in changes]
            gain = difference(scores[turn, CONTROL], score).estimate if arm == FEEDBACK else None
            yield TurnFigures(
                tasks[0].run.identity,
                name,
                records[name].role.title if name in records else "Overall",
                turn,
                arm,
                len(changes),
                sum(step.outgrown for step in own),
                Figure.of(score),
                Figure.of(gain) if gain else None,
                Figure.of(_broken_share(changes if arm else [])),
                total_known([0, *(usage.completion_tokens for usage in usages)]),
                total_known([0, *(usage.prompt_tokens for usage in usages)]),
            )


@dataclass(frozen=True)
class _Step:
    """`changes` pairs each new answer with the one before it."""

    score: Estimate
    changes: list[tuple[Sample, Sample]]
    outgrown: int


def _steps(task: Retries) -> Iterator[tuple[tuple[int, str], _Step]]:
    for arm in ARMS:
        before: Mapping[str, Sample] = task.first
        for number, (latest, turn) in enumerate(task.history(arm), 1):
            score = METRICS[SOUND_SCORE].compute(Outcomes(s.outcome for s in latest.values()))
            changes = [(before[name], sample) for name, sample in turn.answers.items()]
            yield (number, arm * (number > 1)), _Step(score, changes, len(turn.outgrown))
            before = latest


def _broken_share(changes: list[tuple[Sample, Sample]]) -> Estimate:
    kept = [
        (old.outcome.cluster, not now.passed)
        for old, new in changes
        for was, now in zip(_parts(old), _parts(new), strict=True)
        if was.passed
    ]
    number_of = {name: at for at, name in enumerate(sorted({name for name, _ in kept}))}
    numbers = [number_of[name] for name, _ in kept]
    return mean_of(list(number_of), numbers, [is_broken for _, is_broken in kept], Scale.RATE)


def _parts(sample: Sample) -> Sequence[Verdict]:
    verdict = sample.outcome.verdict
    return (
        verdict.parts if json.loads(sample.outcome.constraint)["kind"] == AllOf.kind else [verdict]
    )
