"""One task of a saved run, and the conditions that must be equal for its scores to compare.

A task's headline is its main metric as its paper defines it. A departure is a way in which a run
differs from the task's standard run, such as a higher temperature.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.notes import Code, Note, in_brief
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.metrics.catalog import NEURAL, SOUND_SCORE
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.identity import BASE_ARGS, GENERATION_ARGS, Identity, first_of, public_settings
from ctg_tasks.runs.judgements import Judgement
from ctg_tasks.runs.record import SavedRun, SavedTask
from ctg_tasks.scoring.overall import deciding_metric
from ctg_tasks.scoring.signature import split_signature
from ctg_tasks.stats.estimate import Figure

_OPENAI_BACKENDS = ("openai-chat-completions", "azure-openai-chat-completions")
# lm-eval sends temperature 1 to any model whose name holds one of these.
_FIXED_TEMPERATURE_NAMES = ("o1", "5", "o3", "o4")


@dataclass(frozen=True)
class Conditions:
    """How a task was asked and scored. Two of its runs compare if their conditions are equal.
    `basis` is the generation settings that are compared: `generation`, or if the token limit cut
    nothing off, those of the most usual run that differs only in such a limit."""

    scoring: tuple[tuple[str, str], ...]  # the fields of the signature
    prompts: str  # a digest of their ids, which for a balanced subset is the whole task's
    basis: str
    generation: str = field(compare=False)  # the settings that it ran with, as JSON
    departures: tuple[Note, ...] = field(compare=False)

    @property
    def digest(self) -> str:
        """What a team's board keeps, to tell later whether a run compares with its row."""
        return short_hash([self.scoring, self.prompts, self.generation])

    @property
    def without_token_limit(self) -> object:
        return self.scoring, self.prompts, repr(json.loads(self.generation) | {"max_gen_toks": 0})

    def signature_change(self, other: "Conditions") -> Note | None:
        ours, theirs = dict(self.scoring), dict(other.scoring)
        fields = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
        changes = (f"{n} {ours.get(n, 'unset')}, not {theirs.get(n, 'unset')}" for n in fields)
        return Code.OTHER_SIGNATURE(changes="; ".join(changes), fields=fields) if fields else None


def conditions_of(run: SavedRun, task: SavedTask) -> Conditions:
    args, standard = run.config.model_args, public_settings(task.default_generation)
    generation = public_settings(task.generation)
    generation.pop("seed", None)  # another seed is another draw under the same conditions
    generation |= {name: args[name] for name in GENERATION_ARGS if name in args}
    departures = [
        Code.SETTING(name=name, value=value)
        for name, value in sorted(task.settings.items())
        # A template is part of the identity, and a mean is the same over any number of samples.
        if not name.endswith(("_model", "chat_template", "samples", "price"))
    ]
    departures += [
        Code.GENERATION_SETTING(name=name, value=value)
        for name, value in sorted(generation.items())
        if name not in standard or standard[name] != value
    ]
    generation["max_gen_toks"] = task.limits.most
    if task.is_trial:
        departures.append(Code.TRIAL_SIZE(size=task.size, total=task.total))
    for name, value, departure in _hidden_departures(run, task):
        generation[name] = value
        departures.append(departure)
    settings = json.dumps(generation, sort_keys=True)
    prompts = task.sample_of or task.prompts
    return Conditions(scoring_of(task.signature), prompts, settings, settings, (*departures,))


def scoring_of(signature: str) -> tuple[tuple[str, str], ...]:
    """The signature's fields, but for the neural metrics' models, which affect no other metric."""
    fields = split_signature(signature).items()
    return tuple(pair for pair in fields if pair[0] not in NEURAL)


def _hidden_departures(run: SavedRun, task: SavedTask) -> Iterator[tuple[str, object, Note]]:
    """Yield what the prompt's layout or a back end changed: a setting, its value and a note."""
    backend, model = run.config.model, first_of(run.config.model_args, BASE_ARGS)
    if run.system_instruction:
        digest = short_hash([run.system_instruction])
        yield "system_instruction", digest, Code.SYSTEM_INSTRUCTION(digest=digest)
    if task.examples_in_one_turn:
        yield "fewshot_as_multiturn", False, Code.EXAMPLES_IN_ONE_TURN()
    # If the settings that were sent are known, our own back end asked in place of lm-eval's.
    is_stock_openai = backend in _OPENAI_BACKENDS and not task.sent
    if is_stock_openai and any(part in model for part in _FIXED_TEMPERATURE_NAMES):
        yield "forced_temperature", 1, Code.FORCED_TEMPERATURE()
    if backend.startswith("litellm"):
        yield "may_drop_settings", True, Code.DROPPED_TEMPERATURE()
    if backend in ("gguf", "ggml"):
        yield "ignores_limit", True, Code.IGNORED_LIMIT()
    # We apply stop strings ourselves, and neither a seed nor `n` changes what is drawn from.
    for name in sorted({*task.rejected} - {"stop", "seed", "n", "max_tokens"}):
        key, value = ("forced_temperature", 1) if name == "temperature" else (name, None)
        yield key, value, Code.REJECTED(name=name)


@dataclass(frozen=True, eq=False)
class TaskRun:
    """One task (`record`) of one results file (`job`, at `path`).

    The reader adjusts `identity` and `conditions` to the other runs that it reads with this one,
    and chooses which of its `judgements` is the `judgement` whose figures it shows.
    """

    record: SavedTask = field(repr=False)
    job: SavedRun = field(repr=False)
    identity: Identity
    conditions: Conditions
    path: Path
    judgements: tuple[Judgement, ...] = field(default=(), repr=False)
    judgement: Judgement | None = field(default=None, repr=False)

    @property
    def task(self) -> str:
        return self.record.name

    @property
    def figures(self) -> Mapping[str, Figure]:
        saved = self.record.figures
        return saved | self.judgement.figures if self.judgement else saved

    @property
    def judge_label(self) -> str:
        return self.judgement.judge.label if self.judgement else ""

    @property
    def headline(self) -> str:
        return self.record.role.headline

    @property
    def deciding_metric(self) -> str:
        return deciding_metric(self.record)

    @property
    def lacks_sound_score(self) -> bool:
        return SOUND_SCORE not in self.figures

    @property
    def unkeyed_cache(self) -> str:
        """The path of a cache that may have given it another model's answers."""
        return "" if self.record.cache_is_keyed else self.job.config.use_cache

    @cached_property
    def is_control(self) -> bool:
        return bool(self.record.role.control_of)

    @property
    def is_bare(self) -> bool:
        """Whether its prompts are known to have had no chat template and no examples."""
        record = self.record
        return not (record.chat_template or record.examples or record.generated_elsewhere)

    @property
    def departures(self) -> list[Note]:
        notes = [in_brief(note) for note in self.conditions.departures]
        return [*notes, Code.ELSEWHERE()] if self.record.generated_elsewhere else notes

    @cached_property
    def stamp(self) -> str:
        return stamp_in(self.path)

    @property
    def recency(self) -> tuple[float, str]:
        """A sort key: the date of the generations, then the time in the file's name."""
        return self.job.date, self.stamp  # a re-scored copy differs only in the latter

    @property
    def samples_path(self) -> Path:
        return self.path.with_name(f"samples_{self.task}_{self.stamp}.jsonl")

    @property
    def retries_path(self) -> Path:
        return self.path.with_name(f"retries_{self.task}_{self.stamp}.jsonl")

    @property
    def verdicts_path(self) -> Path:
        return self.path.with_name(f"verdicts_{self.task}_{self.stamp}.jsonl")

    def kept(self, outcome: Outcome) -> bool:
        """Whether the answer does what its prompt asked, even if it is junk."""
        return bool(self._as_asked(outcome.verdict).passed)

    def failed(self, outcome: Outcome) -> bool:
        return not self._as_asked(outcome.verdict).succeeded

    def flipped(self, *outcomes: Outcome) -> bool:
        """Whether some answers to one prompt failed and others did not. A control prompt, which
        does not ask for the relation that is checked, never counts."""
        return not outcomes[0].is_control and len(set(map(self.failed, outcomes))) > 1

    def _as_asked(self, verdict: Verdict) -> Verdict:
        """Pass a control task's answer if it has all the concepts: its prompt asks no order."""
        if self.is_control and verdict.measured.get("covered"):
            return replace(verdict, passed=True)
        return verdict


def stamp_in(path: Path) -> str:
    """The time in the name of a results file, which its samples files share."""
    return path.stem.rpartition("_")[2]
