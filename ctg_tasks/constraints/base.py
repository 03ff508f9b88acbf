"""The base class of constraints, and their construction from plain data."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ctg_tasks.constraints.writing import THINGS, Draft, ExampleText, Outline
from ctg_tasks.core.chance import Chance
from ctg_tasks.core.errors import ConstraintError, first_problem, suggest
from ctg_tasks.core.verdict import UNUSABLE, Verdict
from ctg_tasks.core.wording import listed
from ctg_tasks.extraction.lines import Request
from ctg_tasks.extraction.reading import read
from ctg_tasks.extraction.response import Text
from ctg_tasks.text.exact import Match
from ctg_tasks.text.matching import Span

MAX_WORDS = 1000
MAX_KEYWORD_LENGTH = 200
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

_PLAIN_KEYWORD = re.compile(r"[A-Za-z]+(?:[ -][A-Za-z]+)*")
_TRIAL_SENTENCES = ("We wrote {} on the board.", 'We wrote "{}" there.', "We all liked {}.")


def _validate_keyword(keyword: str) -> str:
    if not any(character.isalnum() for character in keyword):
        raise ValueError(f"{keyword!r:.80} needs a letter or a digit. Change or remove it")
    return keyword.strip()


@lru_cache(maxsize=20_000)
def findable_keyword(keyword: str) -> str:
    """Strip a keyword, and raise a `ValueError` if no answer could hold it after cleanup.

    Constraints themselves take such a keyword: a saved run may have one, and cleanup can be off.
    """
    keyword = _validate_keyword(keyword)
    if len(keyword) > MAX_KEYWORD_LENGTH:
        raise ValueError(f"a keyword may have at most {MAX_KEYWORD_LENGTH} characters. Shorten it")
    if _PLAIN_KEYWORD.fullmatch(keyword):
        return keyword
    if not all(read(sentence.format(keyword)).find(keyword) for sentence in _TRIAL_SENTENCES):
        raise ValueError(
            f"{keyword!r:.80} cannot be found in an answer, where Markdown, HTML and footnote "
            "marks are not read as text. Write it without those marks"
        )
    return keyword


def _number_or(*names: str) -> BeforeValidator:
    """Accept a number from 1, or a name. pydantic's own union would give a message for each."""

    def validate(value: object) -> object:
        if value in names or (type(value) is int and value >= 1):
            return value
        raise ValueError(f"must be a number from 1, {listed(names, 'or')}, not {value!r:.80}")

    return BeforeValidator(validate)


def _none_if_default(match: Match | None) -> Match | None:
    """The default is left out of a rule's JSON, so that naming it does not change an item's id."""
    return None if match == "inflected" else match


Keyword = Annotated[str, AfterValidator(_validate_keyword)]
KeywordList = Annotated[tuple[Keyword, ...], Field(min_length=1, max_length=MAX_WORDS)]
PositiveInt = Annotated[int, Field(ge=1, strict=True)]
Position = Annotated[int | Literal["first", "last"], _number_or("first", "last")]
PositionOrEvery = Annotated[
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
        """Register a subclass that sets `kind`. It may replace any kind but a built-in one."""
        if "kind" in cls.model_fields:
            raise TypeError(f'{cls.__name__}: write kind = "..." without a type annotation')
        if "kind" not in vars(cls):
            return
        taken = KINDS.get(cls.kind)
        if taken is not None and taken.__module__.startswith("ctg_tasks."):
            raise TypeError(f'{cls.__name__}: the kind "{cls.kind}" is built in; choose another')
        KINDS[cls.kind] = cls
        for cause, words in cls.failure_causes.items():
            CAUSES.setdefault(cause, words)

    @abstractmethod
    def describe(self) -> str:
        """Word the rule as a clause of a prompt: 'the word "walk" must come before "house"'."""

    def describe_exactly(self) -> str:
        """Word the rule unambiguously, for kinds whose `describe` keeps a paper's loose wording."""
        return self.describe()

    def as_rules(self) -> str:
        """Word the rule as whole sentences, for the `{rules}` slot of a prompt."""
        clause = self.describe_exactly()
        return f"{clause[:1].upper()}{clause[1:]}."

    @abstractmethod
    def check(self, text: Text) -> Verdict:
        """Judge an answer. It may be empty, and flags are added by the caller."""

    def check_strictly(self, text: Text) -> Verdict:
        """Judge an answer for a training reward. Override it if repetition can satisfy `check`."""
        return self.check(text)

    def prompt(self) -> str:
        """Write a whole prompt that asks for this constraint."""
        unit = "sentence" if self.one_sentence else "story"
        return f"Generate a {unit} with the constraint: {self.describe()}."

    @property
    def one_sentence(self) -> bool:
        """Whether one sentence is asked for, so only the first paragraph or list item is read."""
        return False

    @property
    def keywords(self) -> tuple[str, ...]:
        """The words that must be used. A response of nothing but these is an `echo`."""
        return ()

    def reading_request(self, prompt: str | None) -> Request:
        """Tell extraction what was asked for, so that it can find the answer in a response."""
        return Request(prompt or "", tuple(self.keywords), self.one_sentence)

    @property
    def needs_parser(self) -> bool:
        """Whether `check` reads `text.tree`, so answers are parsed in batches first."""
        return False

    @property
    def deciding_sentence(self) -> int | None:
        """The number of the last sentence that can change whether an answer passes, if known."""
        return 1 if self.one_sentence else None

    @classmethod
    def draw_from(cls, outline: Outline) -> "Constraint":
        """Draw a random rule that fits `outline`, a story's plan, and its other rules."""
        raise NotImplementedError(cls.kind)

    @classmethod
    def practice_rules(cls, chance: Chance) -> Iterator["Constraint"]:
        """Yield rules for training, without end. None is an item of a shipped task."""
        while True:
            yield cls.draw_from(Outline(chance, THINGS))

    def write_into(self, draft: Draft) -> None:
        """Tell `draft`, the plan of a generated answer, what this randomly drawn rule needs."""
        raise NotImplementedError(self.kind)

    def fitted_to(self, example: ExampleText) -> "Constraint":
        """Return a rule of this kind whose fields are chosen so that a few-shot example passes."""
        raise NotImplementedError(self.kind)

    def to_dict(self) -> dict[str, Any]:
        """Return the rule as JSON values, which `as_constraint` turns back into a rule."""
        return {"kind": self.kind, **self.model_dump(mode="json", exclude_none=True)}


_HOW_MATCHED = {
    "exact": " (in exactly that form)",
    "exact_case": " (in exactly that form and case)",
}


class WordRule(Constraint):
    """A rule about given words. They match in any inflection, unless `match` is exact."""

    match: Annotated[Match | None, AfterValidator(_none_if_default)] = None

    @property
    def how_matched(self) -> str:
        """What `describe` adds after the words, so that a model knows which forms count."""
        return _HOW_MATCHED.get(self.match or "", "")

    def identity(self, word: str) -> str:
        """A key that is equal for two words only if the rule cannot tell them apart by case."""
        return word if self.match == "exact_case" else word.casefold()

    def find_words(self, text: Text, words: Iterable[str]) -> dict[str, list[Span]]:
        """Find the occurrences of each distinct word."""
        distinct = {self.identity(word): word for word in words}
        return {word: text.find(word, self.match) for word in distinct.values()}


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
    """Raise if `parts` are too many or too deep. It does not recurse, so a cycle is refused too."""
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
