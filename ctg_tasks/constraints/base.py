"""The base class of constraints, and their construction from plain data."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ctg_tasks.constraints.writing import THINGS, Draft, ExampleText, Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.errors import ConstraintError, first_problem, suggest
from ctg_tasks.core.verdict import UNUSABLE, Verdict
from ctg_tasks.core.wording import listed
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.response import Text

MAX_WORDS = 1000
MAX_DEPTH = 10
MAX_PARTS = 200

KINDS: dict[str, type["Constraint"]] = {}
# The words for each `Verdict.cause`. A kind adds its own `failure_causes`.
CAUSES = {
    **UNUSABLE,
    "copied_example": "the response copies an example",
    "missing_word": "a word is missing",
    "missing_sentence": "the story ends too soon",
}


def _holds_a_word(keyword: str) -> str:
    if not any(character.isalnum() for character in keyword):
        raise ValueError("a keyword needs a letter or a digit")
    return keyword.strip()


def _number_or(*names: str) -> BeforeValidator:
    """One clear message, where pydantic would give one for each member of the union."""

    def validate(value: object) -> object:
        if value in names or (type(value) is int and value >= 1):
            return value
        raise ValueError(f"must be a number from 1, {listed(names, 'or')}, not {value!r:.80}")

    return BeforeValidator(validate)


Keyword = Annotated[str, Field(max_length=200), AfterValidator(_holds_a_word)]
KeywordList = Annotated[tuple[Keyword, ...], Field(min_length=1, max_length=MAX_WORDS)]
Ordinal = Annotated[int, Field(ge=1, strict=True)]


Place = Annotated[int | Literal["first", "last"], _number_or("first", "last")]

SentenceChoice = Annotated[
    int | Literal["first", "last", "every"], _number_or("first", "last", "every")
]


class Constraint(BaseModel):
    """A rule about a response. A subclass that sets `kind` can be used by that name.

    Attributes:
        failure_causes: Plain words for each `cause` of its verdicts, beyond those in `CAUSES`.
        other_wordings: Model-written prompts for training that no task uses, with a slot for each
            field. `{nth}` is `sentence` as an ordinal.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: ClassVar[str]
    failure_causes: ClassVar[Mapping[str, str]] = {}
    other_wordings: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "kind" in cls.model_fields:
            raise TypeError(f'{cls.__name__}: write kind = "..." without a type annotation')
        if "kind" not in vars(cls):
            return
        taken = KINDS.get(cls.kind)
        if taken is not None and taken.__module__.startswith("ctg_tasks."):
            raise TypeError(f'{cls.__name__}: the kind "{cls.kind}" is built in; choose another')
        KINDS[cls.kind] = cls
        CAUSES.update({**cls.failure_causes, **CAUSES})

    @abstractmethod
    def describe(self) -> str:
        """The rule as a clause of a prompt: 'the word "walk" must come before "house"'."""

    def describe_exactly(self) -> str:
        """The same with nothing left to guess, where `describe` keeps to a paper's words."""
        return self.describe()

    def as_rules(self) -> str:
        """What follows "Write a story." in a prompt."""
        clause = self.describe_exactly()
        return f"{clause[:1].upper()}{clause[1:]}."

    @abstractmethod
    def check(self, text: Text) -> Verdict:
        """Judge an answer. It may be empty, and flags are added by the caller."""

    def check_strictly(self, text: Text) -> Verdict:
        """The form that rewards use, where repeating oneself could satisfy `check`."""
        return self.check(text)

    def prompt(self) -> str:
        """A whole prompt that asks for this constraint."""
        unit = "sentence" if self.one_sentence else "story"
        return f"Generate a {unit} with the constraint: {self.describe()}."

    @property
    def one_sentence(self) -> bool:
        """One sentence is asked for, so only the first paragraph or list item is read."""
        return False

    @property
    def keywords(self) -> tuple[str, ...]:
        """The words that must be used. A response of nothing but these is an `echo`."""
        return ()

    def reading_request(self, prompt: str | None) -> Request:
        """What reading a response needs to know of this constraint."""
        return Request(prompt or "", tuple(self.keywords), self.one_sentence)

    @property
    def needs_parser(self) -> bool:
        """`check` reads `text.tree`, so answers are parsed in batches first."""
        return False

    @property
    def deciding_sentence(self) -> int | None:
        """The sentence after which nothing changes whether it passes, if there is one."""
        return 1 if self.one_sentence else None

    @classmethod
    def draw_from(cls, outline: Outline) -> "Constraint":
        """A rule that one story can keep together with all others drawn from the outline."""
        raise NotImplementedError(cls.kind)

    @classmethod
    def practice_rules(cls, chance: Chance) -> Iterator["Constraint"]:
        """Rules for training, without end, none of which is an item of a shipped task."""
        while True:
            yield cls.draw_from(Outline(chance, THINGS))

    def write_into(self, draft: Draft) -> None:
        """Make the draft keep this rule, if it came from one of the two methods above."""
        raise NotImplementedError(self.kind)

    def fitted_to(self, example: ExampleText) -> "Constraint":
        """A rule like this one that the text of a few-shot example keeps."""
        raise NotImplementedError(self.kind)

    def to_dict(self) -> dict[str, Any]:
        """The plain form that `check` also accepts."""
        return {"kind": self.kind, **self.model_dump(mode="json", exclude_none=True)}


ConstraintLike = Constraint | Mapping[str, Any] | str


def as_constraint(value: object) -> Constraint:
    """Build a constraint from a dict or its JSON, or raise an error that names the field."""
    if isinstance(value, Constraint):
        return value
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise ConstraintError((), f"the constraint is not valid JSON: {error}") from None
    if not isinstance(value, Mapping):
        raise ConstraintError((), 'a constraint is a mapping with a "kind" and its fields')
    fields = dict(value)
    kind = fields.pop("kind", None)
    if not isinstance(kind, str) or kind not in KINDS:
        problem = "is missing" if kind is None else f"{str(kind)[:80]!r} is not a known kind"
        raise ConstraintError(("kind",), f"{problem}. {suggest(kind, KINDS)}")
    if lacking := sorted(KINDS[kind].__abstractmethods__):
        problem = f"its class {KINDS[kind].__name__} needs a method {lacking[0]}()"
        raise ConstraintError(("kind",), problem)
    if "parts" in fields:
        _refuse_oversized(fields)
    try:
        return KINDS[kind].model_validate(fields)
    except ValidationError as error:
        raise ConstraintError(*first_problem(error, KINDS[kind])) from None


def _refuse_oversized(fields: Mapping[str, Any]) -> None:
    """Walks without recursion, so that a cycle or a huge nest is refused quickly."""
    pending, seen = [(fields, 1)], 0
    while pending:
        current, depth = pending.pop()
        parts = current.get("parts")
        if not isinstance(parts, list | tuple):
            continue
        seen += len(parts)
        if depth > MAX_DEPTH or seen > MAX_PARTS:
            limit = f"the limits are {MAX_DEPTH} levels and {MAX_PARTS} parts in all"
            raise ConstraintError(("parts",), f"too deeply nested or too many: {limit}")
        pending.extend((part, depth + 1) for part in parts if isinstance(part, Mapping))
