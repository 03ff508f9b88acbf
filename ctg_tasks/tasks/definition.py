"""The YAML that defines a task: ours and a team's own have one format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StrictBool, ValidationError

from ctg_tasks.constraints.base import Constraint, PositiveInt
from ctg_tasks.core.errors import CTGError, first_problem, suggest
from ctg_tasks.core.settings import SampleCount
from ctg_tasks.extraction.lines import Reading
from ctg_tasks.io.yaml_file import FieldPath, YamlFile
from ctg_tasks.tasks.conversation import Conversation, conversation_of
from ctg_tasks.tasks.decoding import normalised_gen_kwargs
from ctg_tasks.tasks.own.column_names import near_miss

SUITE_FORMAT = 1
MAX_ITEMS = 250_000
TASK_CLASS = "ctg_tasks.harness.SuiteTask"
TASK_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,99}")

TOP_KEYS = (
    "task",
    "class",
    "suite",
    "metadata",
    "tag",
    "task_alias",
    "generation_kwargs",
    "repeats",
)
_ITEM_SOURCES = ("constraint", "file", "source", "based_on")
# A suite's headline, or main metric, defaults to the first of these that it has, or to its first.
_DEFAULT_HEADLINES = ("coverage", "csr", "lc", "coverage_with_order")


class OwnExample(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    constraint: dict[str, Any]
    response: str
    prompt: str | None = None


class SuiteSection(BaseModel):
    """The `suite:` mapping. docs/constraints.md explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: PositiveInt = SUITE_FORMAT
    title: str = ""
    description: str = ""
    headline: str | None = None
    control_of: tuple[str, ...] = ()
    plugins: tuple[str, ...] = ()
    constraint: dict[str, Any] | None = None
    draws: PositiveInt | None = None
    both_ways: tuple[str, str] | None = None
    file: str | None = None
    source: str | None = None
    based_on: str | None = None
    first: PositiveInt | None = None
    prompt: str | None = None
    system: str | None = None
    messages: Any = None
    examples: tuple[OwnExample, ...] | None = None
    reading: Reading | None = None
    english: StrictBool = True
    stop_early: StrictBool | PositiveInt = False
    max_new_tokens: PositiveInt | None = None
    repeats: SampleCount = 1
    metrics: Annotated[tuple[str, ...], Field(min_length=1)] | None = None


@dataclass(frozen=True)
class Role:
    """A task on a leaderboard. `headline` is its main metric. A control is a baseline."""

    title: str
    headline: str
    control_of: tuple[str, ...] = ()


@dataclass(frozen=True)
class Definition:
    name: str
    version: str | int | float
    suite: SuiteSection
    file: YamlFile
    conversation: Conversation = Conversation()  # noqa: RUF009  (it is immutable)

    def error(self, field: FieldPath, problem: str) -> CTGError:
        """An error that names the file, and the line of a field of `suite:`."""
        return self.file.error(("suite", *field), problem)

    def role(self, metrics: Sequence[str]) -> Role:
        headline = self.suite.headline or default_headline(metrics)
        return Role(self.suite.title or self.name, headline, self.suite.control_of)

    def resolve_path(self, name: str) -> Path:
        """Resolve a path given in the YAML, which is relative to the YAML's folder."""
        return self.file.path.parent / Path(name.replace("\\", "/")).expanduser()


def default_headline(metrics: Sequence[str]) -> str:
    return next((name for name in metrics if name in _DEFAULT_HEADLINES), metrics[0])


def parse_definition(file: YamlFile) -> Definition:
    """Validate a task's YAML. Each error names the file, the line and the remedy."""
    data = file.data
    if not isinstance(data, Mapping):
        raise file.error((), "must be a mapping with the keys task, class and suite.")
    for key in data:
        if key in SuiteSection.model_fields and key not in TOP_KEYS:
            raise file.error((key,), "belongs under `suite:`. Indent it.")
        if key not in TOP_KEYS:
            raise file.error((key,), f"unknown key. {suggest(key, TOP_KEYS)}")
    if not isinstance(name := data.get("task"), str) or not TASK_NAME.fullmatch(name):
        raise file.error(("task",), "needs a name of letters, digits and underscores.")
    if data.get("class") != TASK_CLASS:
        raise file.error(("class",), f"must be: !function {TASK_CLASS}")
    for key, default in (("suite", None), ("metadata", {}), ("generation_kwargs", {})):
        if not isinstance(data.get(key, default), Mapping):
            raise file.error((key,), "must be a mapping, with its keys indented below it.")
    try:
        normalised_gen_kwargs(data.get("generation_kwargs", {}))
    except CTGError as error:
        raise file.error(("generation_kwargs",), str(error)) from None
    version = data.get("metadata", {}).get("version", 1)
    if not isinstance(version, str | int | float):
        raise file.error(("metadata", "version"), "must be a number.")
    definition = _with_conversation(Definition(name, version, _parse_section(file), file))
    _check_source(definition)
    return definition


def _parse_section(file: YamlFile) -> SuiteSection:
    section = file.data["suite"]
    if isinstance(given := section.get("format"), int) and given > SUITE_FORMAT:
        raise file.error(("suite", "format"), f"{given} is a newer format. Upgrade ctg-tasks.")
    # `repeats` is lm-eval's own key, so it may also stand where lm-eval has it.
    outside = {"repeats": file.data["repeats"]} if "repeats" in file.data else {}
    try:
        return SuiteSection.model_validate({**section, **outside})
    except ValidationError as error:
        path, problem = first_problem(error, SuiteSection)
        if meant := near_miss(str(path[0]), ("system", "messages")):
            problem = f'unknown key. Did you mean "{meant}"?'
        field = path if path[0] in outside else ("suite", *path)
        raise file.error(field, problem) from None


def _with_conversation(definition: Definition) -> Definition:
    """Read `system` and `messages`. A user's message at their end is the suite's `prompt`."""

    def error(index: int | None, problem: str) -> CTGError:
        return definition.error(("messages",) if index is None else ("messages", index), problem)

    suite = definition.suite
    found = conversation_of(suite.system or "", suite.messages or (), suite.prompt or "", error)
    suite = suite.model_copy(update={"prompt": found.request or suite.prompt})
    return replace(definition, suite=suite, conversation=found)


def _check_source(definition: Definition) -> None:
    """Raise unless the suite gives its items in exactly one way."""
    suite = definition.suite
    sources = [key for key in _ITEM_SOURCES if getattr(suite, key) is not None]
    if len(sources) != 1:
        problem = "give the items in exactly one way: `constraint`, `file` or `based_on`."
        raise definition.error(tuple(sources[1:2]), problem)
    for key in ("draws", "both_ways"):
        if getattr(suite, key) is not None and sources[0] != "constraint":
            raise definition.error((key,), f"has no effect with `{sources[0]}`. Remove it.")


_SLOT = re.compile(r"\{\{|\}\}|\{(\w+)\}")


def names_a_field(template: str) -> bool:
    return any(slot[1] for slot in _SLOT.finditer(template))


def prompt_for(constraint: Constraint, definition: Definition, has_own_turns: bool = False) -> str:
    """Fill the suite's prompt template in one pass, so that braces in a word stay as they are.

    The template needs no slot where what comes before it differs from item to item.
    """
    template = definition.suite.prompt
    if template is None:
        return constraint.prompt()
    values = {**constraint.to_dict(), "constraint": constraint.describe()}
    values.setdefault("rules", constraint.as_rules())
    if not (names_a_field(template) or has_own_turns or definition.conversation.states_the_rules):
        problem = "names no field, so every prompt would be the same. Put {constraint} in it."
        raise definition.error(("prompt",), problem)

    def fill(slot: re.Match[str]) -> str:
        if slot[1] is None:  # a doubled brace stands for one
            return slot[0][0]
        if slot[1] not in values:
            raise definition.error(("prompt",), f"{slot[0]} is unknown. {suggest(slot[1], values)}")
        value = values[slot[1]]
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)

    return _SLOT.sub(fill, template).strip()
