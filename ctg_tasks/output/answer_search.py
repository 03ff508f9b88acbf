"""Finding the answers of one or two models that match the filters of `ctg show`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import NamedTuple

from tqdm import tqdm

from ctg_tasks.analysis.flips import flips_between
from ctg_tasks.analysis.rows import preference
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.metrics.reliability import is_right
from ctg_tasks.output.explanations import badges_of, outcome_names, reasons_of, sense_of
from ctg_tasks.runs.samples import Sample, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.item import own_tags


class RunAnswers(NamedTuple):
    """A run's samples of one prompt, in the order of their numbers."""

    run: TaskRun
    samples: list[Sample]

    @property
    def right_and_counted(self) -> tuple[int, int]:
        """How many samples are right, and how many count in the score."""
        counted = [s.outcome for s in self.samples if s.outcome.sound_score is not None]
        return sum(map(is_right, counted)), len(counted)

    @property
    def share_failed(self) -> float:
        return fmean(self.run.failed(sample.outcome) for sample in self.samples)

    @property
    def is_unreliable(self) -> bool:
        right, counted = self.right_and_counted
        return 0 < right < counted == self.run.record.samples


SideBySide = list[RunAnswers]  # each model's answers to one prompt


@dataclass(frozen=True)
class AnswerFilter:
    """`outcome`, `reason` and `unreliable` are about the last model, and one of its samples must
    have both the outcome and the reason. `text` may be in any model's answer."""

    outcome: str = ""
    reason: str = ""
    text: str = ""
    tag: str = ""
    flipped: bool = False
    unreliable: bool = False

    def matches(self, answers: SideBySide) -> bool:
        (run, samples), text = answers[-1], self.text.casefold()
        if self.unreliable and not answers[-1].is_unreliable:
            return False
        if self.tag and self.tag.casefold() not in _tag_names(samples[0]):
            return False
        if self.flipped:  # only the samples that show the change, so that a loss has "failed"
            has_lost = answers[-1].share_failed > answers[0].share_failed
            samples = [sample for sample in samples if run.failed(sample.outcome) == has_lost]
        if not any(self._has_verdict(run, sample) for sample in samples):
            return False
        return not text or any(
            text in _searchable_text(sample) or text in _searchable_verdict(run, sample)
            for run, samples in answers
            for sample in samples
        )

    def _has_verdict(self, run: TaskRun, sample: Sample) -> bool:
        if self.outcome and self.outcome not in outcome_names(run, sample.outcome):
            return False
        return not self.reason or self.reason.casefold() in _searchable_verdict(run, sample)


def _tag_names(sample: Sample) -> list[str]:
    """What --tag may call the prompt's tags, such as "topic" and "topic=billing"."""
    tags = own_tags(sample.outcome.tags).items()
    return [name.casefold() for tag, value in tags for name in (tag, f"{tag}={value}")]


def _searchable_text(sample: Sample) -> str:
    context = (turn.content for turn in sample.context)
    return "\n".join([sample.outcome.id, *context, sample.prompt, sample.response]).casefold()


def _searchable_verdict(run: TaskRun, sample: Sample) -> str:
    outcome = sample.outcome
    lines = [*reasons_of(run, outcome), *badges_of(outcome), outcome.verdict.explanation]
    return "\n".join([*lines, sense_of(run, outcome)]).casefold()


def runs_to_show(
    models: Sequence[Sequence[TaskRun]], tasks: str, needs_samples: bool
) -> list[Sequence[TaskRun]]:
    """For each of the named tasks, one run of each model. `models` has each model's runs. With
    `needs_samples`, the last model's run is one with several samples."""
    if needs_samples:
        models = [*models[:-1], [run for run in models[-1] if run.record.samples > 1]]
        if not models[-1]:
            raise CTGError(
                "--unreliable needs several samples of each prompt, and the last run named has "
                "one. Make such a run with: ctg run MODEL --samples 4"
            )
    return [_most_comparable_runs(task, models) for task in _tasks_named(tasks, models)]


def find_answers(tasks: Sequence[Sequence[TaskRun]], wanted: AnswerFilter) -> Iterator[SideBySide]:
    """Yield the matching answers to the prompts that every run of a task was asked."""
    shares_a_prompt, tags = False, set[str]()
    for runs in tqdm(tasks, "Reading", delay=2, leave=False):
        by_prompt = list(map(_answers_by_prompt, runs))
        prompts = [prompt for prompt in by_prompt[0] if all(prompt in own for own in by_prompt)]
        shared = [[own[prompt] for own in by_prompt] for prompt in prompts]
        shares_a_prompt |= bool(shared)
        if wanted.tag:
            tags.update(tag for answers in shared for tag in _tag_names(answers[-1].samples[0]))
        yield from filter(wanted.matches, _changed(shared) if wanted.flipped else shared)
    if not shares_a_prompt:
        raise CTGError("The two runs share no prompt. Show each by itself.")
    if wanted.tag and wanted.tag.casefold() not in tags:
        hint = suggest(wanted.tag, tags) if tags else "Tags are the further columns of your suite."
        raise CTGError(f'No prompt has the tag "{wanted.tag}". {hint}')


def _answers_by_prompt(run: TaskRun) -> dict[tuple[str, str], RunAnswers]:
    found: dict[tuple[str, str], RunAnswers] = {}
    for sample in sorted(read_samples(run), key=lambda sample: sample.outcome.sample):
        if not sample.outcome.is_control:
            key = sample.outcome.id, sample.prompt
            found.setdefault(key, RunAnswers(run, [])).samples.append(sample)
    return found


def _changed(shared: list[SideBySide]) -> Iterator[SideBySide]:
    """The prompts that `ctg compare` lists: those that differ by more than chance."""
    if shared:
        (a, _), (b, _) = shared[0]
        of_a, of_b = ([s for answers in shared for s in answers[side].samples] for side in (0, 1))
        flips = flips_between(b, of_a, of_b, a.record.is_sampled or b.record.is_sampled)
        ids = {flip.id for flip in flips}
        yield from (answers for answers in shared if answers[0].samples[0].outcome.id in ids)


def _most_comparable_runs(task: str, models: Sequence[Sequence[TaskRun]]) -> Sequence[TaskRun]:
    """Choose one run of the task for each model, under equal conditions if possible."""
    choices = product(*([run for run in runs if run.task == task] for runs in models))
    return min(
        choices, key=lambda runs: (len({r.conditions for r in runs}), *map(preference, runs))
    )


def _tasks_named(names: str, models: Sequence[Sequence[TaskRun]]) -> list[str]:
    """Resolve comma-separated tasks, groups or titles. No name means every shared task."""
    shared = set.intersection(*({run.task for run in runs} for runs in models))
    chosen = set[str]()
    catalog = Catalog()
    for name in filter(None, map(str.strip, names.split(","))):
        meant = {d.name for d in catalog.definitions(name)} if name in catalog.files else {name}
        for run in models[0]:
            if name.casefold() in (run.task, run.record.role.title.casefold()):
                meant.add(run.task)
        if not meant & shared:
            raise CTGError(f'Not every run has the task "{name}". {suggest(name, shared)}')
        chosen |= meant & shared
    return sorted(chosen or shared)
