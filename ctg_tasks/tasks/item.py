"""One prompt of a task, and what is sent for it: its conversation, stops and token limit."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

from more_itertools import chunked

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.extraction.lines import Reading, Request

# With `stop_early`, an item has two tags, each a number of opening sentences.
JUDGED = "judged_sentences"  # those that the constraint is checked on
SEEN = "seen_sentences"  # those that a story's soundness is judged on
# The start of a tag that is a column of a team's file, which keeps it apart from all of ours.
OWN_TAG = "column:"


def own_tags(tags: Mapping[str, str | int]) -> dict[str, str | int]:
    """The tags that came from the columns of a team's file, by the columns' names."""
    return {name.removeprefix(OWN_TAG): tags[name] for name in tags if name.startswith(OWN_TAG)}


class Message(NamedTuple):
    role: str
    content: str


def user_turn(prompt: str) -> tuple[Message, ...]:
    return (Message("user", prompt),)


class Example(NamedTuple):
    prompt: str
    answer: str
    constraint: Constraint | None = None


@dataclass(frozen=True, slots=True)
class Item:
    """A constraint, and the messages that ask for it. They start and end with the user's.

    Items of one `cluster` were sampled together, so errors treat them as one observation.
    `tags` are what results are grouped and sliced by. A prompt that is asked several times has an
    item for each `sample`, counting from 0. `context` is what precedes the messages: any system
    prompt, and then the earlier turns of a conversation.
    """

    id: str
    messages: tuple[Message, ...]
    constraint: Constraint
    cluster: str
    tags: Mapping[str, str | int] = field(default_factory=dict)
    examples: tuple[Example, ...] = ()
    sample: int = 0
    context: tuple[Message, ...] = ()
    reading: Reading = "story"

    @property
    def key(self) -> tuple[str, int]:
        return self.id, self.sample

    @property
    def prompt(self) -> str:
        return self.messages[0].content

    @property
    def is_control(self) -> bool:
        """Whether its prompt leaves out the relation, so it does not count in the score."""
        return self.tags.get("arm") == "control"

    @property
    def request(self) -> Request:
        """What extraction needs to know to find the answer in a response."""
        request = self.constraint.reading_request(self.prompt).read_as(self.reading)
        return request._replace(is_retry=True) if len(self.messages) > 1 else request

    @property
    def one_sentence(self) -> bool:
        """Whether one sentence is asked for. A reply may use its keywords in any of several."""
        return self.reading == "story" and self.constraint.one_sentence

    @property
    def conversation(self) -> list[Message]:
        """All that the model is given. Any examples are turns after the system prompt."""
        system = list(takewhile(lambda turn: turn.role == "system", self.context))
        shots = []
        for example in self.examples:
            shots += [Message("user", example.prompt), Message("assistant", example.answer)]
        return [*system, *shots, *self.context[len(system) :], *self.messages]


def without_own_tags(item: Item) -> Item:
    ours = {name: tag for name, tag in item.tags.items() if not name.startswith(OWN_TAG)}
    return item if len(ours) == len(item.tags) else replace(item, tags=ours)


def repeated(items: Iterable[Item], samples: int) -> list[Item]:
    """Each item so many times in a row, with the number of each sample."""
    return [replace(item, sample=n) if n else item for item in items for n in range(samples)]


_encode = json.JSONEncoder(ensure_ascii=False).encode


def constraints_as_json(items: Sequence[Item]) -> dict[int, str]:
    """Map the `id()` of each constraint to its JSON. Items share constraints, so this is fast."""
    rules = {id(item.constraint): item.constraint for item in items}
    return {key: _encode(rule.to_dict()) for key, rule in rules.items()}


def docs_of(items: Sequence[Item]) -> Iterator[dict[str, Any]]:
    """Convert items to lm-eval's docs. Nested values are JSON strings, which Arrow leaves alone."""
    # Items repeat their tags, so each is encoded once.
    tags = cache(lambda pairs: _encode(dict(pairs)))
    for part in chunked(items, 10_000):  # a large suite's docs need never be whole in memory
        constraints = constraints_as_json(part)
        for item in part:
            yield {
                "id": item.id,
                "prompt": item.prompt,
                "constraint": constraints[id(item.constraint)],
                "cluster": item.cluster,
                "tags": tags(tuple(item.tags.items())),
                **({"reading": item.reading} if item.reading != "story" else {}),
                **({"context": _encode(item.context)} if item.context else {}),
                **({"later_turns": _encode(item.messages[1:])} if item.messages[1:] else {}),
                **({"sample": item.sample} if item.sample else {}),
            }


def key_in(doc: Mapping[str, Any]) -> tuple[str, int]:
    return doc["id"], doc.get("sample", 0)


def messages_in(doc: Mapping[str, str]) -> tuple[Message, ...]:
    later_turns = json.loads(doc["later_turns"]) if doc.get("later_turns") else ()
    return (Message("user", doc["prompt"]), *map(Message._make, later_turns))


def reading_in(doc: Mapping[str, Any]) -> Reading:
    return "reply" if doc.get("reading") == "reply" else "story"


def context_in(doc: Mapping[str, str]) -> tuple[Message, ...]:
    return tuple(map(Message._make, json.loads(doc["context"]))) if doc.get("context") else ()


def item_of(
    constraint: Constraint,
    prompt: str = "",
    cluster: str = "",
    tags: Mapping[str, str | int] | None = None,
    context: tuple[Message, ...] = (),
) -> Item:
    """Make an item whose id follows from its content, so another draw never reuses an id."""
    prompt = prompt or constraint.prompt()
    name = f"{constraint.kind}-{short_hash([prompt, constraint.to_dict(), *context])}"
    return Item(name, user_turn(prompt), constraint, cluster or name, tags or {}, context=context)


def sentences_seen(judged: int) -> int:
    """How many sentences of a story are generated when only the first `judged` decide its verdict.

    Three are needed to show a repeat, and one more shows where the last judged sentence ends.
    """
    return max(judged, 3) + 1


_TOKENS_PER_SENTENCE = 48
_TURN_FORMATS = {"system": "{}\n\n", "user": "Task: {}\n", "assistant": "Answer: {}\n\n"}
# A stop string that never comes. It keeps answers that were stopped early apart in lm-eval's
# cache, whose key is only the prompt and the settings.
EARLY_STOP = "<|ctg-opening|>"


def as_completion(item: Item) -> str:
    """Write the conversation as one text, for a model that has no chat template."""
    if len(turns := item.conversation) == 1:
        return item.prompt
    return "".join(_TURN_FORMATS[role].format(content) for role, content in turns) + "Answer:"


def as_messages(
    item: Item, multiturn: bool = True, instruction: str | None = None
) -> list[dict[str, str]]:
    """Write the conversation as chat messages, with at most one system message at the start.

    Without `multiturn`, the examples and the request share a turn. An `instruction` goes before
    the item's own system prompt.
    """
    turns = item.conversation
    if not multiturn:
        turns = [*item.context, Message("user", as_completion(replace(item, context=())))]
    system = [instruction] if instruction else []
    while turns[0].role == "system":
        system.append(turns.pop(0).content)
    opening = [Message("system", "\n\n".join(system))] if system else []
    return [turn._asdict() for turn in opening + turns]


def completion_stops(item: Item) -> list[str]:
    """List the stop strings that keep a model from going on to invent the next "Task:"."""
    stop = "\n" if item.one_sentence else "\nTask:"
    return [stop] if len(item.conversation) > 1 else []


# The extra tokens for a model that turns out to reason, unless the user has set another number.
DEFAULT_REASONING_TOKENS = 8192


class TokenLimits(NamedTuple):
    """The task's own limit, the one in force, and what is added to it for reasoning."""

    default: int
    chosen: int
    reasoning: int

    @property
    def most(self) -> int:
        return self.chosen + self.reasoning

    def of(self, tags: Mapping[str, str | int]) -> int:
        """The limit for the item with these tags.

        With `stop_early` it fits the opening sentences and a lead-in, unless the user chose one.
        """
        if JUDGED not in tags or self.chosen != self.default:
            return self.most
        sentences = int(tags.get(SEEN, tags[JUDGED])) + 1
        return min(self.chosen, _TOKENS_PER_SENTENCE * sentences) + self.reasoning
