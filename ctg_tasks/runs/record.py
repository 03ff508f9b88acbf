"""A saved run, as a typed record. On disk it is an lm-eval results file."""

import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ctg_tasks.core.json_values import or_null, short_hash
from ctg_tasks.core.notes import Code, Note
from ctg_tasks.core.price import BATCH_SHARE, Price
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.wording import counted, listed
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.runs.identity import (
    ADAPTER_ARGS,
    BASE_ARGS,
    Identity,
    first_of,
    identity_of,
    known_model_args,
    weights_name,
    without_secrets,
)
from ctg_tasks.runs.migrations import KNOWN_IF_ENDED_EARLY, upgraded_record
from ctg_tasks.scoring.judging import Summary
from ctg_tasks.stats.estimate import Figure, Scale, undefined
from ctg_tasks.tasks.catalog import shipped_files
from ctg_tasks.tasks.definition import Role
from ctg_tasks.tasks.item import TokenLimits
from ctg_tasks.tasks.suite import Suite

KEPT_BENCHMARKS = "ctg_other_benchmarks"
# Metrics that are no share of the prompts even if below 1: overlap, bits per byte and edit rate.
_NOT_A_RATE = re.compile("bleu|rouge|chrf|bits|^ter")


@dataclass(frozen=True)
class OtherFigure:
    """A figure of another benchmark that ran in the same lm-eval job."""

    task: str
    metric: str  # with any filter, as in "exact_match,strict-match"
    value: float
    stderr: float | None
    higher_is_better: bool
    size: int
    is_trial: bool  # only some of the prompts were run
    setup: str  # must be equal for two figures to compare

    @property
    def is_rate(self) -> bool:
        return 0 <= self.value <= 1 and not _NOT_A_RATE.search(self.metric)


def other_figures(results: Mapping[str, Any], ours: Collection[str]) -> list[OtherFigure]:
    """The figures of the tasks that are not `ours`, and those that a re-scored run has kept."""
    found: list[OtherFigure] = []
    # These are another program's entries, and an odd one must not cost us our own.
    with suppress(LookupError, TypeError, AttributeError):
        found += (OtherFigure(**kept) for kept in results.get(KEPT_BENCHMARKS, ()))
        for task, scores in results["results"].items():
            if task not in ours and task not in shipped_files():
                found += _figures(task, scores, results)
    return found


def _figures(task: str, scores: Mapping[str, Any], results: Mapping[str, Any]) -> list[OtherFigure]:
    version, shots, sizes, directions = (
        (results.get(part) or {}).get(task)
        for part in ("versions", "n-shot", "n-samples", "higher_is_better")
    )
    size = sizes["effective"] if sizes else scores.get("sample_len", 0)
    is_trial = size < sizes["original"] if sizes else bool(results["config"].get("limit"))
    setup = f"version {version}, {shots or 0} shots, {size} prompts"
    figures = []
    for key, value in scores.items():
        name, _, filter_name = key.partition(",")
        if filter_name and not name.endswith("_stderr") and _is_number(value):
            metric = key.removesuffix(",none")
            error = scores.get(f"{name}_stderr,{filter_name}")
            error = error if _is_number(error) else None  # lm-eval may write "N/A"
            higher = (directions or {}).get(name) is not False
            figures.append(OtherFigure(task, metric, value, error, higher, size, is_trial, setup))
    return figures


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not math.isnan(value)


RUN_FORMAT = 2
_Amount = TypeVar("_Amount", int, float)
# A server's arithmetic varies with its load, so even its greedy answers differ now and then.
_SUSPICIOUSLY_IDENTICAL = 0.8
_Name = Annotated[str, BeforeValidator(lambda value: without_secrets(str(value or "")))]


class SavedTask(BaseModel):
    """One task of a run. The fields from `format` on are its `metadata.ctg` in the file.
    A cluster is a group of related prompts, which standard errors count as one observation."""

    model_config = ConfigDict(frozen=True)

    name: str
    version: Any = None
    signature: str = ""
    generation: dict[str, Any] = {}  # the settings that it ran with
    total: int = 0  # prompts in the whole task
    figures: dict[str, Figure] = {}

    format: int = RUN_FORMAT
    role: Role
    metrics: list[str] = []
    settings: dict[str, Any] = {}
    default_generation: dict[str, Any] = {}  # the task's own settings
    examples: list[str] = []  # the few-shot answers, so that re-scoring can spot a copy of one
    examples_in_one_turn: bool = False
    english: bool = True  # False if its suite turns the test of English off
    chat_template: bool = False
    chat_template_sha: str = ""
    template_date: str = ""  # what a chat template that prints today's date was told
    cache_is_keyed: bool = False  # any --use_cache kept this model's answers apart from others'
    generated_elsewhere: bool = False
    location: str = ""  # the real path of a local model
    prompts: str = ""  # a digest of the prompts' ids
    sample_of: str = ""  # if the prompts are a balanced subset, a digest of all the task's ids
    ended_early: int = 0  # answers that were stopped before their end: see migrations.py
    widening: float = 1.0  # scales standard errors if the answers decided when the run stopped
    size: int = 0  # prompts that were run
    samples: int = 1  # answers to each prompt
    extra_samples: int = 0  # answers beyond the first, over all the prompts
    identical_prompts: int = 0  # those whose samples all have one text
    sampling: dict[str, Any] = {}  # the temperature and cut-offs; a server's defaults are unknown
    seed: int | None = None  # of a sampled run
    empty_replies: int = 0  # a server's replies that stayed empty, however often it was asked
    guessed_endings: int = 0  # answers of which the back end did not say if they were cut off
    # What the answers took, with the tries that were thrown away. None means unknown.
    tokens: int | None = None  # generated, with the reasoning
    prompt_tokens: int | None = None
    reasoning_tokens: int | None = None
    batch_tokens: int = 0  # those of the `tokens` that came through a Batch API
    batch_prompt_tokens: int = 0
    seconds: float | None = None  # of generation
    money: float | None = None  # at the price in its settings
    sent: list[dict[str, Any]] = []  # the distinct settings that a server was sent
    rejected: list[str] = []  # the settings that a server refused
    clusters: dict[str, int] = {}  # how many clusters each metric rests on
    influence: dict[str, dict[str, float]] = {}  # each cluster's part in a neural metric's error

    @classmethod
    def before_running(cls, suite: Suite, signature: str) -> "SavedTask":
        answers = dict.fromkeys(example.answer for item in suite.items for example in item.examples)
        return cls(
            name=suite.name,
            version=suite.definition.version,
            signature=signature,
            generation=suite.generation,
            total=len(suite.items),
            samples=suite.samples,
            role=suite.role,
            metrics=list(suite.metrics),
            settings=suite.settings.to_metadata(),
            default_generation=suite.generation,
            examples=list(answers),
            english=suite.definition.suite.english,
        )

    @classmethod
    def from_results(cls, results: Mapping[str, Any], name: str) -> "SavedTask":
        config, scores = results["configs"][name], results["results"][name]
        record = upgraded_record(results, name)
        if lacking := {"prompts", "clusters", "settings", "default_generation"} - record.keys():
            raise KeyError(min(lacking))
        figures = {}
        for metric in record["metrics"]:
            low, high = record["intervals"][metric]
            numbers = scores[f"{metric},none"], low, high, scores[f"{metric}_stderr,none"]
            figures[metric] = METRICS[metric].worded(Figure(*map(_float_or_nan, numbers)))
        return cls(
            name=name,
            version=config["metadata"]["version"],
            signature=config["metadata"]["signature"],
            generation=config["generation_kwargs"],
            total=results["n-samples"][name]["original"],
            figures=figures,
            **record,
        )

    def changed(self, **fields: Any) -> "SavedTask":
        return self.model_copy(update=fields)

    def with_scores(self, summary: Summary) -> "SavedTask":
        """A copy with the figures, and all else that a leaderboard needs without the samples."""
        rows = summary.outcomes.rows
        ids = summary.outcomes.by_prompt
        repeats = ([row.completion.text for row in own] for own in ids.values() if len(own) > 1)
        ended = sum(row.completion.ended_early for row in rows)
        task = self.changed(size=len(ids), extra_samples=len(rows) - len(ids), ended_early=ended)
        estimates = {
            name: estimate.widened(self.widening) if task.shows(name) else undefined(Scale.ANY)
            for name, estimate in summary.estimates.items()
        }
        usages = [usage for row in rows for usage in row.completion.usages]
        requests = [row.completion.request for row in rows if row.completion.request]
        served = [row.completion for row in rows if row.completion.request]
        batched = [usage for usage in usages if usage.batched]
        task = task.changed(
            tokens=total_known([usage.completion_tokens for usage in usages]),
            prompt_tokens=total_known([usage.prompt_tokens for usage in usages]),
            reasoning_tokens=total_known(
                [u.completion_tokens and u.reasoning_tokens for u in usages]
            ),
            batch_tokens=sum(usage.completion_tokens or 0 for usage in batched),
            batch_prompt_tokens=sum(usage.prompt_tokens or 0 for usage in batched),
            seconds=total_known([usage.seconds for usage in usages]),
        )
        price = self.scoring_settings.price
        return task.changed(
            money=task.money_at(price) if price else None,
            guessed_endings=sum(row.completion.cut_off is None for row in rows),
            figures={name: METRICS[name].worded(Figure.of(e)) for name, e in estimates.items()},
            prompts=short_hash(ids),
            samples=summary.outcomes.samples_per_prompt,
            identical_prompts=sum(len(set(texts)) == 1 for texts in repeats),
            chat_template=self.chat_template or bool(requests),
            sent=list({repr(request.sent): request.sent for request in requests}.values()),
            empty_replies=sum(completion.is_empty_reply for completion in served),
            rejected=sorted({name for request in requests for name in request.rejected}),
            clusters={name: len(estimate.clusters) for name, estimate in estimates.items()},
            influence={
                name: dict(zip(estimate.clusters, estimate.influence.tolist(), strict=True))
                for name, estimate in estimates.items()
                if name in NEURAL and math.isfinite(estimate.stderr)
            },
        )

    def money_at(self, price: Price) -> float | None:
        if self.tokens is None or self.prompt_tokens is None:
            return None
        discount = (1 - BATCH_SHARE) * price.of(self.batch_prompt_tokens, self.batch_tokens)
        return price.of(self.prompt_tokens, self.tokens) - discount

    def to_metadata(self) -> dict[str, Any]:
        """The task's `metadata` in the results file."""
        outside = {"name", "version", "signature", "generation", "total", "figures"}
        record = self.model_dump(exclude=outside)
        record["role"]["control_of"] = list(self.role.control_of)
        record["intervals"] = {
            name: [or_null(figure.low), or_null(figure.high)]
            for name, figure in self.figures.items()
        }
        return {"version": self.version, "signature": self.signature, "ctg": record}

    @property
    def answer_count(self) -> int:
        return self.size + self.extra_samples

    @property
    def is_sampled(self) -> bool:
        """Whether asking again could give other answers, as far as its settings show."""
        is_forced = "temperature" in self.rejected
        return self.samples > 1 or bool(self.generation.get("do_sample")) or is_forced

    @property
    def sampling_note(self) -> Note:
        used = {name: value for name, value in self.sampling.items() if name not in self.rejected}
        settings = [f"{name} {value}" for name, value in used.items()]
        if "temperature" not in used:
            settings.insert(0, "the server's default temperature")
        how = "" if self.generated_elsewhere else f", at {listed(settings)}"
        return Code.SAMPLED(count=counted(self.samples, "sample"), how=how)

    @property
    def has_identical_samples(self) -> bool:
        return self.identical_prompts >= _SUSPICIOUSLY_IDENTICAL * self.size > 0

    @property
    def extent(self) -> tuple[int, int]:
        """A sort key for how much was generated: more answers, and fewer that ended early."""
        return self.answer_count, -self.ended_early

    @property
    def is_trial(self) -> bool:
        """Whether it ran some prompts that do not represent the task, as with --limit."""
        return self.size < self.total and not self.sample_of

    @property
    def is_sample(self) -> bool:
        """Whether it ran a balanced subset that represents the task, as with --precision."""
        return self.size < self.total and not self.is_trial

    def shows(self, metric: str) -> bool:
        """Whether its answers suffice for a metric, which may need whole groups or stories."""
        lacks_groups = self.is_sample and METRICS[metric].needs_groups
        return not lacks_groups and (not self.ended_early or metric in KNOWN_IF_ENDED_EARLY)

    @property
    def scoring_settings(self) -> Settings:
        return Settings.from_metadata(self.settings).for_suite(self.english)

    @property
    def limits(self) -> TokenLimits:
        default, chosen = self.default_generation["max_gen_toks"], self.generation["max_gen_toks"]
        return TokenLimits(default, chosen, self.settings.get("ctg_reasoning_tokens", 0))


class JobConfig(BaseModel):
    """What we keep of lm-eval's `config`. The rest may hold an API key."""

    model_config = ConfigDict(protected_namespaces=())

    model: _Name = ""
    model_args: Annotated[dict[str, Any], BeforeValidator(known_model_args)] = {}
    model_dtype: _Name = ""
    model_quantization: _Name = ""
    model_sha: _Name = ""
    limit: Any = None
    use_cache: _Name = ""


class SavedRun(BaseModel):
    """One results file: what names the model and its conditions, and its tasks."""

    model_config = ConfigDict(protected_namespaces=())

    model_name: _Name = ""
    model_source: _Name = ""
    date: Annotated[float, BeforeValidator(lambda value: value or 0)] = 0
    system_instruction: Any = None
    chat_template_sha: _Name = ""
    config: Annotated[JobConfig, BeforeValidator(lambda value: value or {})] = JobConfig()
    others: list[OtherFigure] = Field(default=[], serialization_alias=KEPT_BENCHMARKS)
    tasks: list[SavedTask] = Field(default=[], exclude=True)

    @property
    def identity(self) -> Identity:
        from_args = identity_of(self.config.model_args, self.model_name, self.config.model)
        is_chat = any(task.chat_template for task in self.tasks)
        sha = max((t.chat_template_sha for t in self.tasks), default="") or self.chat_template_sha
        return replace(
            from_args,
            quantization=self.config.model_quantization or from_args.quantization,
            chat_template=f"chat-{sha[:8]}".rstrip("-") if is_chat else "",
        )

    @property
    def weights(self) -> str:
        """The model's name as it was typed."""
        return weights_name(self.config.model_args)

    @property
    def base(self) -> str:
        """The model under an adapter."""
        args = self.config.model_args
        return first_of(args, BASE_ARGS) if first_of(args, ADAPTER_ARGS) else ""

    @property
    def origin(self) -> str:
        """The server or hub commit that answered, if known. One name may stand for several."""
        return str(self.config.model_args.get("base_url") or self.config.model_sha)


def _float_or_nan(value: Any) -> float:
    return math.nan if value is None or value == "N/A" else float(value)


def total_known(counts: list[_Amount | None]) -> _Amount | None:
    """The sum, or None if there are no counts or one of them is unknown."""
    return None if None in counts or not counts else sum(filter(None, counts))
