"""The lm-eval task behind every YAML in task_configs/ and every suite of a team's own."""

import logging
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from copy import deepcopy
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import datasets
from lm_eval.api.task import ConfigurableTask

from ctg_tasks.core.errors import whole_number
from ctg_tasks.core.settings import Settings
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.harness.patches.generate_until import OurRequest, wrap_back_ends
from ctg_tasks.harness.rescue import responses_kept
from ctg_tasks.io.yaml_file import YamlFile, read_yaml
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.metrics.outcomes import Outcome
from ctg_tasks.runs.identity import location_of, weights_name
from ctg_tasks.runs.record import SavedTask
from ctg_tasks.runs.writer import Payloads
from ctg_tasks.scoring.judging import Others, Summary, as_sent, score_responses, summarise
from ctg_tasks.scoring.signature import prepare
from ctg_tasks.scoring.trust import diagnose
from ctg_tasks.soundness import Candidate
from ctg_tasks.soundness.english import load_english_test
from ctg_tasks.tasks.definition import TASK_CLASS, TOP_KEYS, Definition, effective, parse_definition
from ctg_tasks.tasks.item import (
    EARLY_STOP,
    JUDGED,
    Item,
    TokenLimits,
    as_completion,
    as_messages,
    completion_stops,
)

logger = logging.getLogger(__name__)

_MODEL_NAMES = ("tokenizer", "pretrained", "model")
_MODEL_ARGUMENTS = (*_MODEL_NAMES, "think_end_token")
_BUILDING = (
    ("rank", "world_size", "limit", "samples"),
    ("system_instruction", "apply_chat_template", "fewshot_as_multiturn", "chat_template"),
)


class SuiteTask(ConfigurableTask):  # type: ignore[misc]
    def __init__(self, config: dict[str, Any]) -> None:
        self._definition = _definition_of(config)
        given = config.get("metadata") or {}  # lm-eval copies model_args here
        self._given_arguments = {name: given[name] for name in _MODEL_ARGUMENTS if name in given}
        self._location = location_of(weights_name(given))
        self._settings = Settings.from_metadata(given)
        metadata = self._load(config.get("num_fewshot") or self._settings.num_fewshot)
        self._payloads = Payloads(self.suite.metrics, self.suite.role.headline)
        self._scored: dict[str, tuple[Outcome, str]] = {}
        self._summary: tuple[list[Outcome], Summary] | None = None
        self._chat_template, self._multiturn, self._is_shared = False, True, False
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
        is_reasoning = isinstance(ctx, str) and opens_reasoning(ctx)
        settings["max_gen_toks"] = self.limits.of(item.tags, is_reasoning)
        return OurRequest("generate_until", doc, (ctx, settings), 0, kwargs["metadata"])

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

    def build_all_requests(self, **kwargs: Any) -> None:
        """As lm-eval's, without its cache, which is keyed on the task's name and goes stale."""
        will_score = kwargs.get("will_score", not kwargs.get("rank"))
        if will_score and set(NEURAL) & set(self.suite.metrics):
            # Only the first process computes figures, so only it loads their models.
            self.config.metadata = self._load(self._settings.num_fewshot, neural=True)
        if kwargs.get("will_score", True) and self.suite.needs_english_test:
            load_english_test()
        self._is_shared = kwargs.get("world_size", 1) > 1
        self._chat_template = bool(kwargs.get("apply_chat_template"))
        self._multiturn = bool(kwargs.get("fewshot_as_multiturn"))
        selection, layout = ({k: kwargs[k] for k in names if k in kwargs} for names in _BUILDING)
        self._instances = [
            self.construct_requests(
                doc,
                self.fewshot_context(doc, 0, **layout),
                metadata=(self.task_name, number, self.config.repeats),
            )
            for number, doc in self.doc_iterator(**selection)
        ]
        wrap_back_ends()

    def apply_filters(self) -> None:
        """Scores this process's responses together, which lets a parser work in batches."""
        drops = self._model_arguments().get("think_end_token") is not None
        for request in self.instances:
            # The samples file is strict UTF-8, and lm-eval would write None there as "None".
            prompt, limit = request.args[0], request.args[1].get("max_gen_toks")
            request.resps[:] = [
                as_sent(response, prompt, limit, drops) for response in request.resps
            ]
        items = [self._items[request.doc["id"]] for request in self.instances]
        # With several processes, padding can add a second response to a request.
        responses = [request.resps[0] for request in self.instances]
        outcomes = self._score(items, responses, _of_other_processes if self._is_shared else None)
        for request, outcome in zip(self.instances, outcomes, strict=True):
            request.filtered_resps["none"] = outcome.answer
        self._scored = {
            outcome.id: (outcome, text) for outcome, text in zip(outcomes, responses, strict=True)
        }

    def process_results(self, doc: dict[str, Any], results: Sequence[Any]) -> dict[str, Any]:
        outcome, response = self._scored.get(doc["id"], (None, results[0]))
        if outcome is None or outcome.answer is not results[0]:
            outcome = self._score([self._items[doc["id"]]], results[:1], None)[0]
        return self._payloads.of(outcome, response)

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
            with responses_kept(self.task_name, payloads) if is_slow else nullcontext():
                self._summary = outcomes, self._summarise(outcomes)
        estimate = self._summary[1].estimates[key.removesuffix("_stderr")]
        return estimate.stderr if key.endswith("_stderr") else estimate.value

    def _summarise(self, outcomes: list[Outcome]) -> Summary:
        summary = summarise(self.task_name, outcomes, self.suite.metrics, self._settings)
        record, has_examples = self._record.with_scores(summary), bool(self._settings.num_fewshot)
        record = record.changed(
            chat_template=self._chat_template or bool(record.sent),
            examples_in_one_turn=has_examples and self._chat_template and not self._multiturn,
            location=self._location,
        )
        self.config.metadata.update(record.to_metadata())
        model = next(filter(None, map(self._model_arguments().get, _MODEL_NAMES)), None)
        about = model, record.chat_template, self.limits.most
        if warning := diagnose(self.task_name, summary.outcomes.rows, *about):
            logger.warning(warning, extra={"task": self.task_name})
        return summary

    def _model_arguments(self) -> dict[str, Any]:
        shown = (request.model_args for request in self.instances or ())
        return {**self._given_arguments, **next(filter(None, shown), {})}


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
