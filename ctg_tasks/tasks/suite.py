"""A task's definition, turned into its items."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, takewhile
from typing import Any

from ctg_tasks.constraints.base import Constraint, findable_keyword
from ctg_tasks.constraints.kinds.composite import Composite
from ctg_tasks.constraints.kinds.forbidden_words import ForbiddenWords
from ctg_tasks.core.errors import suggest
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.settings import Settings
from ctg_tasks.extraction.lines import Reading
from ctg_tasks.tasks.catalog import shipped_files
from ctg_tasks.tasks.decoding import generation_settings, normalised_gen_kwargs
from ctg_tasks.tasks.definition import (
    Definition,
    Role,
    parse_definition,
    prompt_for,
)
from ctg_tasks.tasks.examples import with_examples
from ctg_tasks.tasks.item import (
    JUDGED,
    SEEN,
    Item,
    TokenLimits,
    docs_of,
    sentences_seen,
    user_turn,
    without_own_tags,
)
from ctg_tasks.tasks.own.item_file import file_items
from ctg_tasks.tasks.own.plugins import load_plugins
from ctg_tasks.tasks.own.sampler import sampled_items
from ctg_tasks.tasks.shipped import DOWNLOADED, SOURCES

SENTENCE_TOKENS = 128
STORY_TOKENS = 768
EVERY_TASKS_METRICS = ("sound_score", "invalid_rate", "cut_off_rate", "degenerate_rate")
METRICS_OF_SAMPLES = ("pass_all", "pass_any", "unreliable_rate")
DEFAULT_METRICS = ("csr", "partial_credit")


@dataclass(frozen=True)
class Suite:
    definition: Definition
    settings: Settings
    items: list[Item]
    metrics: tuple[str, ...]
    plugin_digests: list[str]

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def role(self) -> Role:
        return self.definition.role(self.metrics)

    @property
    def needs_english_test(self) -> bool:
        return self.settings.english and self.definition.suite.english

    @property
    def samples(self) -> int:
        """How many times each prompt is asked."""
        return _samples_of(self.definition, self.settings)

    @cached_property
    def generation(self) -> dict[str, Any]:
        """lm-eval's generation settings in a standard run: greedy, unless the YAML says not."""
        return self.generation_with({}, _samples_of(self.definition, Settings()))

    def generation_with(self, changes: Mapping[str, Any], samples: int) -> dict[str, Any]:
        only_sentences = all(item.one_sentence for item in self.items)
        default_limit = SENTENCE_TOKENS if only_sentences else STORY_TOKENS
        limit = self.definition.suite.max_new_tokens or default_limit
        return generation_settings({**_own_gen_kwargs(self.definition), **changes}, limit, samples)

    @property
    def limits(self) -> TokenLimits:
        limit = self.generation["max_gen_toks"]
        return TokenLimits(limit, limit, self.settings.reasoning_tokens or 0)

    @cached_property
    def docs(self) -> list[dict[str, Any]]:
        return list(docs_of(self.items))

    @cached_property
    def items_hash(self) -> str:
        """A digest of the docs, and of each distinct example's prompt and answer."""
        shots = ((shot.prompt, shot.answer) for item in self.items for shot in item.examples)
        # A team's own columns change no score, so an edited note keeps runs comparable.
        # The reading is signed apart, since `ctg rescore` may change it.
        items = [_read_as(without_own_tags(item), "story") for item in self.items]
        return short_hash(chain(docs_of(items), dict.fromkeys(shots)))


def _own_gen_kwargs(definition: Definition) -> dict[str, Any]:
    return normalised_gen_kwargs(definition.file.data.get("generation_kwargs", {}))


def _samples_of(definition: Definition, settings: Settings) -> int:
    return int(settings.samples or _own_gen_kwargs(definition).get("n", definition.suite.repeats))


def load_suite(definition: Definition, settings: Settings) -> Suite:
    """Build a task's items and metrics. What a `based_on` task sets overrides its base task."""
    digests = load_plugins(definition)
    section, base = definition.suite, base_of(definition)
    items = _items(base, settings)[: base.suite.first]
    if base is not definition and section.prompt:
        items = _reworded(items, definition)
    elif base.suite.source and base.suite.prompt:  # files and samplers have applied it already
        items = _reworded(items, base)
    items = items[: section.first]
    if (section.system or section.messages) and not section.file:  # rows may have their own
        items = [_in_conversation(item, definition) for item in items]
    items = with_readings(items, definition)
    if settings.cleanup and base.suite.source is None:
        _check_keywords(items, definition)
    if stop_early := section.stop_early or base.suite.stop_early:
        items = [_with_early_stop(item, stop_early, definition) for item in items]
    if settings.num_fewshot:
        items = with_examples(items, settings.num_fewshot, definition, base)
    if len({item.id for item in items}) < len(items):
        raise definition.error(("constraint",), "makes the same prompt twice. Remove the overlap.")
    metrics = (*(section.metrics or base.suite.metrics or DEFAULT_METRICS), *EVERY_TASKS_METRICS)
    if _samples_of(definition, settings) > 1:
        metrics += METRICS_OF_SAMPLES
    if section.headline not in (None, *metrics):
        problem = f"is not among the task's metrics. {suggest(section.headline, metrics)}"
        raise definition.error(("headline",), problem)
    return Suite(definition, settings, items, tuple(dict.fromkeys(metrics)), digests)


def with_readings(items: list[Item], definition: Definition) -> list[Item]:
    """Give items the suite's `reading`. By default, a prompt of the suite's own gets a reply.

    Another wording of a shipped task is still read as that task is, so that the two compare.
    """
    suite = definition.suite
    if suite.reading or suite.source or suite.based_on:
        reading = suite.reading or base_of(definition).suite.reading or "story"
        return [_read_as(item, reading) for item in items]
    return [
        _read_as(item, "story" if item.prompt == item.constraint.prompt() else "reply")
        for item in items
    ]


def _read_as(item: Item, reading: Reading) -> Item:
    return item if item.reading == reading else replace(item, reading=reading)


def _check_keywords(items: list[Item], definition: Definition) -> None:
    """Refuse a word that no answer could hold. A relation's may be a mere mark."""
    for keyword in dict.fromkeys(word for item in items for word in _words_of(item.constraint)):
        try:
            if any(map(str.isalnum, keyword)):
                findable_keyword(keyword)
        except ValueError as error:
            field = "file" if definition.suite.file else "constraint"
            raise definition.error((field,), f"{error}, or set ctg_cleanup=false.") from None


def _words_of(rule: Constraint) -> list[str]:
    """The words that a rule asks for or bans."""
    if isinstance(rule, Composite):
        return [word for part in rule.parts for word in _words_of(part)]
    return list(rule.words if isinstance(rule, ForbiddenWords) else rule.keywords)


def _reworded(items: list[Item], definition: Definition) -> list[Item]:
    """Give items the definition's prompt. Items that differed only in wording become one."""
    reworded: dict[object, Item] = {}
    for item in items:
        prompt = prompt_for(item.constraint, definition)
        reworded.setdefault(
            (prompt, repr(item.constraint), item.context), replace(item, messages=user_turn(prompt))
        )
    return list(reworded.values())


def _in_conversation(item: Item, definition: Definition) -> Item:
    """Put the suite's system prompt and turns before any turns that a shipped item has."""
    shared = definition.conversation.context_for(item.constraint)
    own_system = tuple(takewhile(lambda turn: turn.role == "system", item.context))
    return replace(item, context=(*own_system, *shared, *item.context[len(own_system) :]))


def _with_early_stop(item: Item, stop_early: bool | int, definition: Definition) -> Item:
    """Tag an item with the number of opening sentences that are judged, and that are generated."""
    if item.one_sentence:
        return replace(item, tags={**item.tags, JUDGED: 1})
    rule = item.constraint
    needed = None if rule.one_sentence else rule.deciding_sentence
    judged = needed if stop_early is True else int(stop_early)
    if judged is None or judged < (needed or 1):
        problem = f"does not tell how many sentences decide {rule.kind}. Give a number that does."
        raise definition.error(("stop_early",), problem)
    seen = sentences_seen(judged)
    if item.reading == "reply":  # room for a subject and a greeting, which are no sentences
        seen += 1
    return replace(item, tags={**item.tags, JUDGED: judged, SEEN: seen})


def preview(definition: Definition) -> tuple[Suite, bool]:
    """Load a suite for listing, without downloading, and say whether it needs a download.

    If it does, built-in items stand in, in as many clusters (groups of related prompts) as its own.
    """
    if (source := base_of(definition).suite.source) not in DOWNLOADED:
        return load_suite(definition, Settings()), False
    clusters, cluster_size, builtin_source = DOWNLOADED[source]
    cluster = SOURCES[builtin_source](Settings())[:cluster_size]
    items = [replace(item, cluster=str(number)) for item in cluster for number in range(clusters)]
    return Suite(definition, Settings(), items[: definition.suite.first], (), []), True


def base_of(definition: Definition) -> Definition:
    """The shipped task that a definition takes its items from, or else the definition itself."""
    name = definition.suite.based_on
    if name is None:
        return definition
    bases = {
        task: file
        for task, file in shipped_files().items()
        if "suite" in file.data and "based_on" not in file.data["suite"]
    }
    if name not in bases:
        raise definition.error(("based_on",), f'"{name}" is not a task. {suggest(name, bases)}')
    return parse_definition(bases[name])


def _items(definition: Definition, settings: Settings) -> list[Item]:
    section = definition.suite
    if section.source is None:
        return file_items(definition) if section.file else sampled_items(definition, settings.seed)
    if section.source not in SOURCES:
        raise definition.error(("source",), f"is unknown. {suggest(section.source, SOURCES)}")
    return SOURCES[section.source](settings)
