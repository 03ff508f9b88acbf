"""The lm-eval task behind every YAML in task_configs/ and every suite of a team's own."""

import hashlib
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

from ctg_tasks.core.errors import whole_number
from ctg_tasks.core.settings import Settings
from ctg_tasks.harness.asking import has_chat_template
from ctg_tasks.harness.backends.answers import OurRequest
from ctg_tasks.harness.patches.decoding import check_room, pinned_date
from ctg_tasks.harness.patches.job import join_calling_job
from ctg_tasks.harness.rescue import keep_unsaved_run, responses_kept
from ctg_tasks.io.yaml_file import YamlFile, read_yaml
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.identity import location_of, weights_name
from ctg_tasks.runs.record import SavedTask
from ctg_tasks.runs.writer import Payloads, ScoredTask
from ctg_tasks.scoring.judging import (
    Others,
    Summary,
    score_responses,
    summarise,
    with_request_details,
)
from ctg_tasks.scoring.signature import prepare
from ctg_tasks.scoring.trust import diagnose
from ctg_tasks.soundness import Candidate
from ctg_tasks.soundness.english import load_english_test
from ctg_tasks.tasks.definition import TASK_CLASS, TOP_KEYS, Definition, effective, parse_definition
from ctg_tasks.tasks.item import (
    EARLY_STOP,
    JUDGED,
    ROOM_TO_REASON,
    Item,
    TokenLimits,
    as_completion,
    as_messages,
    completion_stops,
)

logger = logging.getLogger(__name__)

_SELECTION = ("rank", "world_size", "limit", "samples")
_LAYOUT = ("system_instruction", "apply_chat_template", "fewshot_as_multiturn", "chat_template")


class SuiteTask(ConfigurableTask):  # type: ignore[misc]
    def __init__(self, config: dict[str, Any]) -> None:
        self._definition = _definition_of(config)
        given = config.get("metadata") or {}  # lm-eval copies model_args here
        self._model_name = weights_name(given)
        self._lm: Any = None
        self._location = location_of(self._model_name)
        self._settings = Settings.from_metadata(given)
        metadata = self._load(config.get("num_fewshot") or self._settings.num_fewshot)
        self._payloads = Payloads(self.suite.metrics, self.suite.role.headline)
        self._scored: dict[str, Outcome] = {}
        self._summary: tuple[list[Outcome], Summary] | None = None
        self._chat_template, self._multiturn, self._is_shared = False, True, False
        self._template: dict[str, str] = {}
        self.scored: ScoredTask | None = None
        changes = effective(config.get("generation_kwargs", {}))
        super().__init__(
            config={
                **{key: value for key, value in config.items() if key not in ("class", "suite")},
                "output_type": "generate_until",
                "test_split": "test",
                "doc_to_text": "prompt",
                "doc_to_target": "constraint",
                "num_fewshot": self._settings.num_fewshot or None,  # 0 would forbid any other
                "generation_kwargs": self.suite.generation | changes,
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
        return self._record.to_metadata()

    def ask_instead(self, items: list[Item]) -> None:
        self.suite, self._items = replace(self.suite, items=items), {i.id: i for i in items}

    def set_config(self, key: str, value: Any, update: bool = False) -> None:
        if key == "num_fewshot" and value != self._settings.num_fewshot:
            super().set_config("metadata", self._load(value))
        super().set_config(key, effective(value) if key == "generation_kwargs" else value, update)

    def fewshot_context(self, doc: dict[str, Any], num_fewshot: int, **options: Any) -> Any:
        item = self._items[doc["id"]]
        if len(item.conversation) == 1:
            return super().fewshot_context(doc, 0, **options)
        system = options.get("system_instruction")
        if not options.get("apply_chat_template"):
            return "\n\n".join(filter(None, [system, as_completion(item)]))
        opening = [{"role": "system", "content": system}] if system else []
        return options["chat_template"](opening + as_messages(item, self._multiturn))

    def construct_requests(self, doc: dict[str, Any], ctx: Any, **kwargs: Any) -> Any:
        item, settings = self._items[doc["id"]], deepcopy(self.config.generation_kwargs)
        stops = [] if self._chat_template else completion_stops(item)
        if stops := stops + [EARLY_STOP] * (JUDGED in item.tags):
            until = settings.get("until") or []
            settings["until"] = [*([until] if isinstance(until, str) else until), *stops]
        settings["max_gen_toks"] = (limits := self.limits).of(item.tags)
        request = OurRequest("generate_until", doc, (ctx, settings), 0, kwargs["metadata"])
        if self._settings.reasoning_tokens is None and limits.chosen == limits.default:
            request.room = ROOM_TO_REASON
        return request

    @property
    def limits(self) -> TokenLimits:
        return self.suite.limits._replace(chosen=self.config.generation_kwargs["max_gen_toks"])

    def dump_config(self) -> dict[str, Any]:
        """Loggers give their sample tables a column for each listed metric: here, the verdict."""
        return {**super().dump_config(), "metric_list": [{"metric": self.suite.role.headline}]}

    def download(self, *args: Any, **kwargs: Any) -> None:
        self.dataset = {"test": datasets.Dataset.from_list(self.suite.docs)}

    def fewshot_docs(self) -> None:
        """None: items have their own examples, and lm-eval would copy the test prompts."""

    def doc_iterator(self, **kwargs: Any) -> Any:
        """lm-eval's own selection, over plain dicts: Arrow takes seconds to yield the rows.

        It fails on a process with no prompt, so that repeats the first, which counts once.
        """
        plain = SimpleNamespace(eval_docs=self.suite.docs, config=self.config)
        own = list(ConfigurableTask.doc_iterator(plain, **kwargs))
        return own or list(ConfigurableTask.doc_iterator(plain, **kwargs | {"rank": 0}))[:1]

    def load_scorers(self, computes_figures: bool = True) -> None:
        """Only the first process computes figures, so only it loads their models."""
        if computes_figures and set(NEURAL) & set(self.suite.metrics):
            self.config.metadata = self._load(self._settings.num_fewshot, neural=True)
        if self.suite.needs_english_test:
            load_english_test()

    def build_all_requests(self, **kwargs: Any) -> None:
        """As lm-eval's, without its cache, which is keyed on the task's name and goes stale."""
        if kwargs.get("will_score", True):
            self.load_scorers(computes_figures=kwargs.get("will_score", not kwargs.get("rank")))
        self._is_shared = kwargs.get("world_size", 1) > 1
        job = join_calling_job(keep_unsaved_run)
        self._lm = job.asker.lm if job else None
        lm = self._lm
        layout = {name: kwargs[name] for name in _LAYOUT if name in kwargs}
        may_choose = lm and self._settings.chat_template and not layout.get("apply_chat_template")
        if may_choose and has_chat_template(lm):
            layout |= dict.fromkeys(("apply_chat_template", "fewshot_as_multiturn"), True)
            layout["chat_template"] = lm.apply_chat_template
        self._chat_template = bool(layout.get("apply_chat_template"))
        self._multiturn = bool(layout.get("fewshot_as_multiturn"))
        chosen = self.doc_iterator(**{name: kwargs[name] for name in _SELECTION if name in kwargs})
        with pinned_date() as dates:
            self._instances = [
                self.construct_requests(
                    doc,
                    self.fewshot_context(doc, 0, **layout),
                    metadata=(self.task_name, number, self.config.repeats),
                )
                for number, doc in chosen
            ]
        self._template = {"template_date": f"{dates[0]:%Y-%m-%d}" if dates else ""}
        if lm and self._chat_template and (template := lm.chat_template(True)):
            self._template["chat_template_sha"] = hashlib.sha256(template.encode()).hexdigest()
        check_room(lm, self._instances)

    def apply_filters(self) -> None:
        """Scores this process's responses together, which lets a parser work in batches."""
        drops = getattr(self._lm, "think_end_token", None) is not None
        completions = [
            # With several processes, padding can add a second response to a request.
            with_request_details(request.resps[0], prompt, settings["max_gen_toks"], drops)
            for request in self.instances
            for prompt, settings in [request.args]
        ]
        items = [self._items[request.doc["id"]] for request in self.instances]
        outcomes = self._score(items, completions, _of_other_processes if self._is_shared else None)
        for request, outcome in zip(self.instances, outcomes, strict=True):
            request.resps[:] = [outcome.completion.text]  # lm-eval logs these as strings
            request.filtered_resps["none"] = outcome.answer
        self._scored = {outcome.id: outcome for outcome in outcomes}

    def process_results(self, doc: dict[str, Any], results: Sequence[Any]) -> dict[str, Any]:
        outcome = self._scored.get(doc["id"])
        if outcome is None or outcome.answer is not results[0]:
            outcome = self._score([self._items[doc["id"]]], results[:1], None)[0]
        return self._payloads.of(outcome)

    def _score(
        self, items: list[Item], texts: Sequence[Any], others: Others | None
    ) -> list[Outcome]:
        record = self._record
        return score_responses(items, texts, record.scoring_settings, record.role.headline, others)

    def aggregation(self) -> dict[str, Callable[[Sequence[Any]], float]]:
        return {key: partial(self._aggregate, key) for key in self._payloads.keys}

    def higher_is_better(self) -> dict[str, bool | None]:
        return {name: METRICS[name].higher_is_better for name in self.suite.metrics}

    def override_metric(self, metric_name: str) -> None:
        """`--predict_only` changes nothing: scoring is cheap, and makes the run readable."""

    def _aggregate(self, key: str, payloads: Sequence[Any]) -> float:
        outcomes = [payload.outcome for payload in payloads]
        if self._summary is None or self._summary[0] != outcomes:
            is_slow = not set(NEURAL).isdisjoint(self.suite.metrics)
            with responses_kept(self.task_name, outcomes) if is_slow else nullcontext():
                self._summary = outcomes, self._summarise(outcomes)
        estimate = self._summary[1].estimates[key.removesuffix("_stderr")]
        return estimate.stderr if key.endswith("_stderr") else float(estimate.value)

    def record_as_asked(self) -> SavedTask:
        has_examples = bool(self._settings.num_fewshot)
        return self._record.changed(
            chat_template=self._chat_template,
            examples_in_one_turn=has_examples and self._chat_template and not self._multiturn,
            location=self._location,
            cache_is_keyed=True,
            generation=self.config.generation_kwargs,
            **self._template,
        )

    def _summarise(self, outcomes: list[Outcome]) -> Summary:
        rows = {outcome.id: outcome for outcome in outcomes}
        outcomes = list(rows.values())
        summary = summarise(self.task_name, outcomes, self.suite.metrics, self._settings)
        record = self.record_as_asked().with_scores(summary)
        self.config.metadata.update(record.to_metadata())
        self.scored = ScoredTask(record, [self._items[name] for name in rows], outcomes)
        model = getattr(getattr(self._lm, "tokenizer", None), "name_or_path", self._model_name)
        about = model, record.chat_template, self.limits.most
        if warning := diagnose(self.task_name, summary.outcomes.rows, *about):
            logger.warning(warning, extra={"task": self.task_name})
        return summary


def _of_other_processes(own: list[Candidate]) -> list[Candidate]:
    """lm-eval gives each process a part of the task, in which a frame might not show."""
    from torch import distributed

    if not distributed.is_initialized():
        return []
    parts: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(parts, own)
    ours = {row.id for row in own}  # a process with no prompt repeats the first
    return list({row.id: row for part in parts for row in part if row.id not in ours}.values())


def _definition_of(config: dict[str, Any]) -> Definition:
    """Read again from the file where there is one, for line numbers and our stricter YAML."""
    source = Path(config.get("metadata", {}).get("config_source") or "inline")
    if source.is_file():
        file = read_yaml(source.resolve())
        if "include" not in file.data:
            return parse_definition(file)
    data = {key: value for key, value in config.items() if key in TOP_KEYS}
    return parse_definition(YamlFile(source.resolve(), {**data, "class": TASK_CLASS}))
