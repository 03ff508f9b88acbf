"""Finding the answers of one or two models that match the filters of `ctg show`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from tqdm import tqdm

from ctg_tasks.analysis.rows import preference
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.output.explanations import badges_of, outcomes_of, reasons_of
from ctg_tasks.runs.samples import Sample, read_samples
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.tasks.catalog import Catalog


class RunSample(NamedTuple):
    run: TaskRun
    sample: Sample


SideBySide = list[RunSample]  # each model's sample for one prompt


@dataclass(frozen=True)
class AnswerFilter:
    """`outcome` and `reason` are about the last model. `text` may be in any model's answer."""

    task: str = ""
    outcome: str = ""
    reason: str = ""
    text: str = ""
    flipped: bool = False

    def matches(self, answers: SideBySide) -> bool:
        (run, sample), text = answers[-1], self.text.casefold()
        if self.outcome and self.outcome not in outcomes_of(run, sample.outcome):
            return False
        if self.reason and self.reason.casefold() not in _searchable_verdict(run, sample):
            return False
        if self.flipped and not run.flipped(*(answer.sample.outcome for answer in answers)):
            return False
        return not text or any(
            text in f"{sample.outcome.id}\n{sample.prompt}\n{sample.response}".casefold()
            or text in _searchable_verdict(run, sample)
            for run, sample in answers
        )


def _searchable_verdict(run: TaskRun, sample: Sample) -> str:
    outcome = sample.outcome
    lines = [*reasons_of(run, outcome), *badges_of(outcome), outcome.verdict.explanation]
    return "\n".join(lines).casefold()


def find_answers(models: Sequence[Sequence[TaskRun]], wanted: AnswerFilter) -> Iterator[SideBySide]:
    """Yield the matching answers to the prompts that every model was asked. `models` has each
    model's runs."""
    shares_a_prompt = False
    for task in tqdm(_tasks_named(wanted.task, models), "Reading", delay=2, leave=False):
        first, *others = (
            {(s.outcome.key, s.prompt): RunSample(run, s) for s in read_samples(run)}
            for run in _most_comparable_runs(task, models)
        )
        for prompt, answer in first.items():
            if not answer.sample.outcome.is_control and all(prompt in other for other in others):
                shares_a_prompt = True
                if wanted.matches(answers := [answer, *(other[prompt] for other in others)]):
                    yield answers
    if not shares_a_prompt:
        raise CTGError("The two runs share no prompt. Show each by itself.")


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
