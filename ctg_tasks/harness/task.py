"""The lm-eval task behind every YAML in task_configs/ and every suite of a team's own."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import datasets
from lm_eval.api.task import ConfigurableTask
from more_itertools import unique_everseen

from ctg_tasks.core.errors import CTGError, whole_number
from ctg_tasks.core.notes import Code
from ctg_tasks.core.settings import Settings
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.harness.answer_results import AnswerResults
from ctg_tasks.harness.chat_template import ChatTemplate, template_digest
from ctg_tasks.harness.patches.decoding import pinned_date
from ctg_tasks.harness.patches.job import join_calling_job
from ctg_tasks.harness.request import OurRequest, check_they_fit
from ctg_tasks.harness.rescue import end_job, responses_kept
from ctg_tasks.harness.roles import taking_any_roles
from ctg_tasks.harness.sampling import DEFAULT_SEED, sampling_of, seed_for
from ctg_tasks.io.yaml_file import YamlFile, read_yaml
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.identity import location_of, weights_name
from ctg_tasks.runs.record import SavedTask
from ctg_tasks.runs.writer import ScoredTask, answer_fields, answer_metrics, metric_list
from ctg_tasks.scoring.judging import (
    OtherAnswers,
    Summary,
    score_responses,
    summarise,
    with_request_details,
)
from ctg_tasks.scoring.signature import prepare
from ctg_tasks.scoring.trust import diagnose
from ctg_tasks.soundness import Candidate
from ctg_tasks.soundness.english import load_english_test
from ctg_tasks.tasks.decoding import check_samples_can_differ, normalised_gen_kwargs
from ctg_tasks.tasks.definition import TASK_CLASS, TOP_KEYS, Definition, parse_definition
from ctg_tasks.tasks.item import (
    DEFAULT_REASONING_TOKENS,
    EARLY_STOP,
    JUDGED,
    Item,
    TokenLimits,
    as_completion,
    as_messages,
    completion_stops,
    key_in,
)
from ctg_tasks.tasks.shipped.stacks import reasoning_scale

logger = logging.getLogger(__name__)

_SELECTION = ("rank", "world_size", "limit", "samples")


class SuiteTask(ConfigurableTask):  # type: ignore[misc]
    """Most methods override lm-eval's, which calls them in about this order.

    `scored` has the task's result once lm-eval has asked for its figures.
    """

    def __init__(self, config: dict[str, Any]) -> None:
        self._definition = _definition_of(config)
        given = config.get("metadata") or {}  # lm-eval copies model_args here
        self._model_name = weights_name(given)
        self._location = location_of(self._model_name)
        self._settings = Settings.from_metadata(given)
        is_overridden = config.get("repeats") != self._definition.file.data.get("repeats")
        if is_overridden and not self._settings.samples:
            self._set_samples(config["repeats"])  # from a group's entry for the task
        metadata = self._load(config.get("num_fewshot") or self._settings.num_fewshot)
        self._gen_kwargs = normalised_gen_kwargs(config.get("generation_kwargs", {}))
        self._how_asked: dict[str, Any] = {}  # fields of the record
        self._is_distributed = False
        self._is_idle = False  # this process has no prompt of its own
        self._outcomes: dict[tuple[str, int], Outcome] = {}
        self._summary: tuple[list[Outcome], Summary] | None = None
        self.scored: ScoredTask | None = None
        super().__init__(
            config={
                **{key: value for key, value in config.items() if key not in ("class", "suite")},
                "output_type": "generate_until",
                "test_split": "test",
                "doc_to_text": "prompt",
                "doc_to_target": "constraint",
                "num_fewshot": self._settings.num_fewshot or None,  # 0 would forbid any other
                "generation_kwargs": self._generation(),
                "repeats": 1,  # lm-eval would send copies of one request, with one seed
                "metric_list": [],
                # Made anew: the one given holds all of model_args, perhaps with an API key.
                "metadata": metadata,
            }
        )

    def _load(self, shots: int, neural: bool = False) -> dict[str, Any]:
        """Loads the items with so many examples, and returns the task's metadata."""
        shots = whole_number("num_fewshot", shots, 0)
        self._settings = self._settings.model_copy(update={"num_fewshot": shots})
        self.suite, signature = prepare(self._definition, self._settings, neural)
        self._items = {item.id: item for item in self.suite.items}
        self._record = SavedTask.before_running(self.suite, signature)
        self._answer_metrics = answer_metrics(self.suite.metrics)
        # lm-eval first fills X_stderr with "N/A", so ours must come after X to replace it.
        self._figures = [key for name in self.suite.metrics for key in (name, f"{name}_stderr")]
        return self._record.to_metadata()

    def _set_samples(self, count: int) -> None:
        self._settings = Settings.from_metadata(
            self._settings.to_metadata() | {"ctg_samples": count}
        )

    def _generation(self) -> dict[str, Any]:
        return self.suite.generation_with(self._gen_kwargs, self.suite.samples)

    def replace_items(self, items: list[Item]) -> None:
        """Has the task ask these in the place of its own, as a round or a retry does. Each is
        asked for all its samples."""
        self.suite = replace(self.suite, items=items)
        self._items = {item.id: item for item in items}

    @property
    def limits(self) -> TokenLimits:
        return self.suite.limits._replace(chosen=self.config.generation_kwargs["max_gen_toks"])

    @property
    def room_to_reason(self) -> int:
        """The further tokens for a model that turns out to reason, unless the user set a limit."""
        has_own_limit = self.limits.chosen != self.limits.default
        is_set = has_own_limit or self._settings.reasoning_tokens is not None
        return 0 if is_set else DEFAULT_REASONING_TOKENS * reasoning_scale(self.suite.items[0])

    def download(self, *args: Any, **kwargs: Any) -> None:
        self.dataset = {"test": datasets.Dataset.from_list(self.suite.docs)}

    def fewshot_docs(self) -> None:
        """None: items have their own examples, and lm-eval would copy the test prompts."""

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "num_fewshot" and value != self._settings.num_fewshot:
            super().set_config("metadata", self._load(value))
        if key == "generation_kwargs":
            self._change_generation(normalised_gen_kwargs(value))
        else:
            super().set_config(key, value, update)

    def _change_generation(self, changes: dict[str, Any]) -> None:
        """Asking an engine for `n` choices is asking for so many samples."""
        if (count := changes.get("n", self.suite.samples)) != self.suite.samples:
            if self._settings.samples:
                raise CTGError(f"n={count} and {self.suite.samples} samples disagree. Leave n out.")
            self._set_samples(count)
            self.config.metadata = self._load(self._settings.num_fewshot)
        self._gen_kwargs |= changes
        self.config.generation_kwargs = self._generation()
        check_samples_can_differ(self.config.generation_kwargs, self.suite.samples)

    def override_metric(self, metric_name: str) -> None:
        """`--predict_only` changes nothing: scoring is cheap, and makes the run readable."""

    def load_scorers(self, computes_figures: bool = True) -> None:
        """Loads the models that scoring needs, so that a missing one shows before generation."""
        if computes_figures and self._has_neural_metrics():
            self.config.metadata = self._load(self._settings.num_fewshot, neural=True)
        if self.suite.needs_english_test:
            load_english_test()

    def _has_neural_metrics(self) -> bool:
        return not set(NEURAL).isdisjoint(self.suite.metrics)

    def build_all_requests(self, **kwargs: Any) -> None:
        """As lm-eval's, without its cache, which is keyed on the task's name and goes stale."""
        job = join_calling_job(self.task_name, end_job)
        self.load_scorers(computes_figures=not kwargs.get("rank"))
        self._is_distributed = kwargs.get("world_size", 1) > 1
        requests = self.build_requests(
            job and job.completer.lm,
            kwargs.get("system_instruction"),
            kwargs.get("chat_template") if kwargs.get("apply_chat_template") else None,
            bool(kwargs.get("fewshot_as_multiturn")),
            job.completer.seed if job else None,
            **{name: kwargs[name] for name in _SELECTION if name in kwargs},
        )
        if job:
            check_they_fit(requests, job.completer.abilities)
            if requests[0].is_sampled and not kwargs.get("rank"):
                note = self.record_as_asked().sampling_note
                logger.warning("%s: %s.", self.task_name, note)
            tokenizer = getattr(job.completer.lm, "tokenizer", None)
            self._model_name = getattr(tokenizer, "name_or_path", self._model_name)

    def build_requests(
        self,
        lm: Any,
        system: str | None,
        chat_template: ChatTemplate | None = None,
        multiturn: bool = True,
        seed: int | None = None,
        **selection: Any,
    ) -> list[OurRequest]:
        """The requests for a back end, or for an unknown one if `lm` is None.

        `chat_template` and `multiturn` are from --apply_chat_template. Without that flag, the
        model's own template is used all the same, and each example is a turn. `seed` is the job's.
        """
        abilities = Abilities.of(lm)
        if chat_template is None:
            chat_template, multiturn = abilities.chat_template_for(self._settings), True
        else:
            chat_template = abilities.apply_chat_template or chat_template
        template = taking_any_roles(chat_template) if chat_template else None
        settings = dict(self.config.generation_kwargs)
        check_samples_can_differ(settings, self.suite.samples)
        seed = next(int(n) for n in (settings.get("seed"), seed, DEFAULT_SEED) if n is not None)
        sampling = sampling_of(settings, lm) if settings["do_sample"] else {}
        if not abilities.is_server:
            settings.pop("seed", None)  # it changes no greedy answer
        self._instances = []
        with pinned_date() as dates:
            for number, doc in self.doc_iterator(**selection):
                if not number.sample:
                    prompt = self._prompt(doc, system, template, multiturn)
                own = deepcopy(settings) | sampling
                if settings["do_sample"]:
                    own["seed"] = seed_for(seed, doc, abilities)
                self._instances.append(self._request(number, doc, prompt, own, template))
            digest = template_digest(lm, chat_template) if lm and chat_template else ""
        self._how_asked = {
            "chat_template": chat_template is not None,
            "chat_template_sha": digest,
            "template_date": f"{dates[0]:%Y-%m-%d}" if dates else "",
            "examples_in_one_turn": self._settings.num_fewshot > 0 and not multiturn,
            "generated_elsewhere": lm is None,
            "sampling": sampling,
            "seed": seed if settings["do_sample"] else None,
        }
        return self._instances

    def _prompt(
        self, doc: dict[str, Any], system: str | None, template: Any, multiturn: bool
    ) -> Any:
        return self.fewshot_context(
            doc,
            0,
            system_instruction=system,
            apply_chat_template=template is not None,
            chat_template=template,
            fewshot_as_multiturn=multiturn,
        )

    def _request(
        self, number: int, doc: dict[str, Any], prompt: Any, settings: dict[str, Any], template: Any
    ) -> OurRequest:
        item = self._items[doc["id"]]
        settings["max_gen_toks"] = self.limits.of(item.tags)
        request = OurRequest(
            "generate_until", doc, (prompt, settings), 0, (self.task_name, number, 1)
        )
        stops = [] if template else completion_stops(item)
        if JUDGED in item.tags:
            stops.append(EARLY_STOP)
        if stops:
            settings["until"] = request.stop_strings + stops
        request.reasoning_tokens = self.room_to_reason
        return request

    def fewshot_context(self, doc: dict[str, Any], num_fewshot: int, **options: Any) -> Any:
        """The prompt as it is sent. An item's examples and earlier turns are its own."""
        item = self._items[doc["id"]]
        if len(item.conversation) == 1:
            return super().fewshot_context(doc, 0, **options)
        system = options.get("system_instruction")
        if not options.get("apply_chat_template"):
            return "\n\n".join(filter(None, [system, as_completion(item)]))
        multiturn = options.get("fewshot_as_multiturn", True)
        return options["chat_template"](as_messages(item, multiturn, system))

    def doc_iterator(self, **kwargs: Any) -> list[tuple["_DocId", dict[str, Any]]]:
        """lm-eval's own selection of prompts, with a doc for each of their samples.

        It runs over plain dicts, since Arrow takes seconds to yield the rows. lm-eval fails on a
        process with no prompt, so that repeats the first, which counts once.
        """
        plain = SimpleNamespace(eval_docs=self.suite.docs, config=self.config)
        own = list(ConfigurableTask.doc_iterator(plain, **kwargs))
        self._is_idle = not own
        own = own or list(ConfigurableTask.doc_iterator(plain, **kwargs | {"rank": 0}))[:1]
        return [
            (_DocId.of(number, sample), doc | {"sample": sample} if sample else doc)
            for number, doc in own
            for sample in range(self.suite.samples)
        ]

    def _item(self, name: str, sample: int) -> Item:
        return replace(self._items[name], sample=sample) if sample else self._items[name]

    def apply_filters(self) -> None:
        """Scores this process's responses together, which lets a parser work in batches."""
        requests = self.instances
        items = [self._item(*key_in(request.doc)) for request in requests]
        # With several processes, padding can add a second response to a request.
        completions = [with_request_details(r.resps[0], r.prompt, r.token_limit) for r in requests]
        others = _answers_of_other_processes if self._is_distributed else None
        outcomes = self._score(items, completions, others)
        for request, outcome in zip(requests, outcomes, strict=True):
            # lm-eval logs these, and readers expect strings. A chat API's prompt is wrapped.
            request.arguments = getattr(request.prompt, "prompt", request.prompt), request.settings
            request.resps[:] = [outcome.completion.text]
            request.filtered_resps["none"] = outcome.answer
        self._outcomes = {outcome.key: outcome for outcome in outcomes}

    def process_results(self, doc: dict[str, Any], results: Sequence[Any]) -> dict[str, Any]:
        """Hands over what `apply_filters` found. Any other response is scored now."""
        outcome = self._outcomes.get(key_in(doc))
        if outcome is None or outcome.answer is not results[0]:
            outcome = self._score([self._item(*key_in(doc))], results[:1], None)[0]
        fields = answer_fields(outcome, self._answer_metrics)
        if self._is_idle:  # another process's row has this answer's numbers
            fields |= dict.fromkeys(self._answer_metrics)
        return AnswerResults(fields, self._figures, outcome)

    def _score(
        self, items: list[Item], responses: Sequence[Any], others: OtherAnswers | None
    ) -> list[Outcome]:
        settings, headline = self._record.scoring_settings, self._record.role.headline
        return score_responses(items, responses, settings, headline, others)

    def aggregation(self) -> dict[str, Callable[[list[Outcome]], float]]:
        return {key: partial(self._aggregate, key) for key in self._figures}

    def higher_is_better(self) -> dict[str, bool | None]:
        return {name: METRICS[name].higher_is_better for name in self.suite.metrics}

    def dump_config(self) -> dict[str, Any]:
        return {**super().dump_config(), "metric_list": metric_list(self.suite.metrics)}

    def _aggregate(self, key: str, outcomes: list[Outcome]) -> float:
        """One figure or its error. lm-eval asks for each apart, and all are computed at once."""
        if self._summary is None or self._summary[0] != outcomes:
            is_slow = self._has_neural_metrics()
            with responses_kept(self.task_name, outcomes) if is_slow else nullcontext():
                self._summary = outcomes, self._summarise(outcomes)
        estimate = self._summary[1].estimates[key.removesuffix("_stderr")]
        return estimate.stderr if key.endswith("_stderr") else float(estimate.value)

    def record_as_asked(self) -> SavedTask:
        """The task's record, with how its requests were last built."""
        return self._record.changed(
            location=self._location,
            cache_is_keyed=True,
            generation=self.config.generation_kwargs,
            **self._how_asked,
        )

    def _summarise(self, outcomes: list[Outcome]) -> Summary:
        name = self.task_name
        distinct = list(unique_everseen(outcomes, key=lambda outcome: outcome.key))
        summary = summarise(name, distinct, self.suite.metrics, self._settings)
        record = self.record_as_asked().with_scores(summary)
        self.config.metadata.update(record.to_metadata())
        self.scored = ScoredTask(record, [self._item(*row.key) for row in distinct], distinct)
        rows, limit = summary.outcomes.rows, self.limits.most
        if warning := diagnose(name, rows, self._model_name, record.chat_template, limit):
            logger.warning(warning, extra={"task": name})
        if record.has_identical_samples:
            logger.warning("%s: %s.", name, Code.IDENTICAL_SAMPLES(), extra={"task": name})
        return summary


class _DocId(int):
    """A prompt's number, as lm-eval logs it. lm-eval also groups requests by it, into a row of the
    samples file each. So those of two samples are unequal."""

    sample = 0

    @classmethod
    def of(cls, number: int, sample: int) -> "_DocId":
        doc_id = cls(number)
        doc_id.sample = sample
        return doc_id

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and self.sample == getattr(other, "sample", 0)

    __hash__ = int.__hash__


def _answers_of_other_processes(own: list[Candidate]) -> list[Candidate]:
    """lm-eval gives each process a part of the task, in which a frame might not show."""
    from torch import distributed

    if not distributed.is_initialized():
        return []
    parts: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(parts, own)
    ours = {row.id for row in own}  # a process with no prompt repeats the first
    return list({(r.id, r.sample): r for part in parts for r in part if r.id not in ours}.values())


def _definition_of(config: dict[str, Any]) -> Definition:
    """Read again from the file where there is one, for line numbers and our stricter YAML."""
    source = Path(config.get("metadata", {}).get("config_source") or "inline")
    if source.is_file():
        file = read_yaml(source.resolve())
        if "include" not in file.data:
            return parse_definition(file)
    data = {key: value for key, value in config.items() if key in TOP_KEYS}
    return parse_definition(YamlFile(source.resolve(), {**data, "class": TASK_CLASS}))
