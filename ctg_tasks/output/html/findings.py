"""What the page says first about each group of runs that compare."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ctg_tasks.analysis.retrying import TurnFigures
from ctg_tasks.analysis.rows import Group, Leaderboard, Row
from ctg_tasks.output import overview
from ctg_tasks.output.changes import ties_of_step
from ctg_tasks.output.explanations import FAILED, PASSED
from ctg_tasks.output.html import cells
from ctg_tasks.output.html.answer_data import PAGE_OUTCOMES, Tally
from ctg_tasks.output.html.charts import answers_link
from ctg_tasks.output.html.entries import Entry, Models
from ctg_tasks.output.html.sections import TrainingRun

_METRIC_OF_WARNING = {
    "unusable": "invalid_rate",
    "degenerate": "degenerate_rate",
    "cut off": "cut_off_rate",
}


class Linked(NamedTuple):
    text: str
    link: str


@dataclass(frozen=True)
class Fall:
    """A task's figure at the best step, and at each later step at which it is lower. `lost`
    leads to the prompts that the last of those got wrong and the best step right."""

    title: str
    before: str
    later: list[Linked]
    lost: str


@dataclass(frozen=True)
class BestStep:
    """`scope` is empty if the score is the one that the group is ranked by."""

    model: str
    step: int
    scope: str
    score: str
    ties: str
    is_last: bool
    falls: list[Fall]
    dips: list[Fall]


@dataclass(frozen=True)
class ModelCounts:
    """One model's answers to all its tasks. `entries` are those with saved answers."""

    entries: list[Entry]

    @property
    def tallies(self) -> list[Tally]:
        return [entry.tally for entry in self.entries if entry.tally]

    @property
    def has_unranked_tasks(self) -> bool:
        """Whether it is ranked by some of its tasks, and not by others."""
        return len({entry.is_ranked for entry in self.entries}) > 1

    @property
    def as_ranked(self) -> "ModelCounts":
        return ModelCounts([entry for entry in self.entries if entry.is_ranked] or self.entries)

    @property
    def counts(self) -> Counter[str]:
        return sum((tally.counts() for tally in self.tallies), Counter[str]())

    @property
    def answers(self) -> int:
        counts = self.counts
        return counts[PASSED] + counts[FAILED]

    @property
    def prompts(self) -> int:
        return sum(int((tally.passed_and_asked[1] > 0).sum()) for tally in self.tallies)

    @property
    def reasons(self) -> list[tuple[str, int]]:
        """The commonest first."""
        return [pair for pair in self.counts.most_common() if pair[0] not in PAGE_OUTCOMES]

    @property
    def samples(self) -> list[int]:
        """How often it was asked a prompt, in the tasks that asked more than once."""
        return sorted({entry.run.record.samples for entry in self.entries if entry.curves})

    @property
    def reliability(self) -> Counter[str]:
        sampled = (entry.tally for entry in self.entries if entry.tally and entry.curves)
        return sum((tally.reliability() for tally in sampled), Counter[str]())

    @property
    def identical(self) -> list[str]:
        """The titles of the tasks in which its samples were nearly all identical."""
        records = (entry.run.record for entry in self.entries)
        return [record.role.title for record in records if record.has_identical_samples]

    @property
    def judge(self) -> str:
        """The name of the judge of sense that read its answers, if one did."""
        return next((e.run.judgement.judge.name for e in self.entries if e.run.judgement), "")


@dataclass(frozen=True)
class Findings:
    """Those of one group. `further` leads to the answers behind its `verdict`."""

    group: Group
    verdict: str
    further: Linked | None
    best_steps: list[BestStep]
    feedback: list[tuple[Entry, list[TurnFigures]]]
    warnings: list[Linked]
    models: list[ModelCounts]


def findings_of(
    board: Leaderboard,
    models: Models,
    entries: list[Entry],
    trainings: list[TrainingRun],
    retried: list[tuple[Entry, list[TurnFigures]]],
) -> list[Findings]:
    entry_of = {(entry.row, entry.run.task): entry for entry in entries}
    found = []
    for number, group in enumerate(board.groups, 1):
        counts = []
        for row in group.rows:
            if own := [entry for task in row.runs if (entry := entry_of[row, task]).tally]:
                counts.append(ModelCounts(own))
        # The page gives a pair one verdict, the table's, and not also that of a test of it alone.
        verdict = overview.verdict_on(replace(group, beaten_alone=[]), models.names)
        if group.standing[1:] and group.standing[1] in group.standing[0].tied_with:
            verdict += " That is too close to call."
        steps = [t for t in trainings if t.group == number and t.best is not None]
        found.append(
            Findings(
                group,
                verdict,
                _answers_behind_verdict(group, models) if counts else None,
                [_best_step(training, group, entry_of) for training in steps],
                [(entry, figures) for entry, figures in retried if entry.row in group.rows],
                list(_warnings(group, models, entry_of)),
                counts,
            )
        )
    return found


def _answers_behind_verdict(group: Group, models: Models) -> Linked | None:
    if not (leaders := group.standing[:2]):
        return None
    first, *second = (models.names[row] for row in leaders)
    if not second:
        return Linked("Read its answers", answers_link(model=first))
    if any(run.record.is_sampled for row in leaders for run in row.runs.values()):
        # Sampled answers vary, so any one prompt may differ by chance.
        return Linked("Read their answers side by side", answers_link(model=first, together=1))
    text = "Read the prompts that only one of the two got right"
    return Linked(text, answers_link(model=first, against=second[0]))


def _warnings(
    group: Group, models: Models, entry_of: dict[tuple[Row, str], Entry]
) -> Iterator[Linked]:
    """Each leads to the answers behind its first figure, which is the worst."""
    for text, row, kind in overview.warnings_of(group.rows, models.names):
        metric = _METRIC_OF_WARNING[kind]
        share = next(doubt.share for doubt in row.doubts if doubt.kind == kind)
        figures = ((task, run.figures.get(metric)) for task, run in row.runs.items())
        task = next(task for task, figure in figures if figure and figure.value == share)
        yield Linked(text, entry_of[row, task].link(metric))


def _best_step(
    training: TrainingRun, group: Group, entry_of: dict[tuple[Row, str], Entry]
) -> BestStep:
    course, best = training.course, training.course.best
    titles = overview.column_titles(course.gated, [*training.rows.values()])
    large, small = course.falls_after_best(0), course.small_falls_after_best(0)
    falls, dips = list[Fall](), list[Fall]()
    for column, title in titles.items():
        task, metric = column
        lower = sorted([*large.get(task, []), *small.get(task, [])])
        fallen = large.get(task, [])
        if group.ranked_by == [column]:  # the table has a verdict on these pairs
            tied = training.rows[best].tied_with
            fallen = [step for step in lower if training.rows[step] not in tied]
        figures = {
            step: cells.number(estimate.value, cells.is_rate(metric))
            for step, estimate in course.estimates[column].items()
        }
        for found, steps in ((falls, fallen), (dips, [n for n in lower if n not in fallen])):
            links = {step: entry_of[training.rows[step], task].link(metric) for step in steps}
            if later := [Linked(f"{figures[n]} at step {n:,}", links[n]) for n in steps]:
                lost = _lost_prompts(entry_of[training.rows[steps[-1]], task], training.names[best])
                found.append(Fall(title, figures[best], later, lost))
    score = cells.number(course.scores[best].value, cells.is_rate(course.columns[0][1]))
    is_as_ranked = set(course.columns) == set(group.ranked_by)
    return BestStep(
        training.label,
        best,
        "" if is_as_ranked else overview.some_names([titles.get(c, c[0]) for c in course.columns]),
        score,
        ties_of_step(course.tied),
        best == max(training.rows),
        falls,
        dips,
    )


def _lost_prompts(entry: Entry, against: str) -> str:
    if entry.run.record.is_sampled:  # a task's fall seldom shows in any one prompt
        return ""
    return answers_link(model=entry.label, task=entry.run.task, against=against, outcome=FAILED)
