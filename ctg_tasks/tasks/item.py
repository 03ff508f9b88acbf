"""One prompt of a task, and what is sent for it: its conversation, stops and token limit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.extraction.lines import Request

# The tags of an item whose verdict rests on so many sentences alone, and of a story whose soundness
# rests on so many.
JUDGED, SEEN = "judged_sentences", "seen_sentences"


class Message(NamedTuple):
    role: str
    content: str


def asking(prompt: str) -> tuple[Message, ...]:
    return (Message("user", prompt),)


class Example(NamedTuple):
    prompt: str
    answer: str
    constraint: Constraint | None = None


@dataclass(frozen=True, slots=True)
class Item:
    """A constraint, and the messages that ask for it. They start and end with the user's.

    Items of one `cluster` were sampled together, so errors treat them as one observation.
    `tags` are what results are grouped and sliced by.
    """

    id: str
    messages: tuple[Message, ...]
    constraint: Constraint
    cluster: str
    tags: Mapping[str, str | int] = field(default_factory=dict)
    examples: tuple[Example, ...] = ()

    @property
    def prompt(self) -> str:
        return self.messages[0].content

    @property
    def is_control(self) -> bool:
        """Its prompt leaves out the relation, so it does not count in the score."""
        return self.tags.get("arm") == "control"

    @property
    def request(self) -> Request:
        first = self.constraint.reading_request(self.prompt)
        return first._replace(is_retry=True) if self.messages[1:] else first

    @property
    def conversation(self) -> list[Message]:
        """All that the model is given: any examples as earlier turns, then the messages."""
        shown = ((*asking(e.prompt), Message("assistant", e.answer)) for e in self.examples)
        return [*chain.from_iterable(shown), *self.messages]


_encode = json.JSONEncoder(ensure_ascii=False).encode


def constraints_as_json(items: Sequence[Item]) -> dict[int, str]:
    """By the `id` of each constraint: items share them, so each is encoded once."""
    rules = {id(item.constraint): item.constraint for item in items}
    return {key: _encode(rule.to_dict()) for key, rule in rules.items()}


def docs_of(items: Sequence[Item]) -> list[dict[str, str]]:
    """The lm-eval docs. Nested values are JSON strings, which Arrow leaves alone."""
    constraints = constraints_as_json(items)
    # Items repeat their tags, so each is encoded once.
    tags = cache(lambda pairs: _encode(dict(pairs)))
    return [
        {
            "id": item.id,
            "prompt": item.prompt,
            "constraint": constraints[id(item.constraint)],
            "cluster": item.cluster,
            "tags": tags(tuple(item.tags.items())),
            **({"later_turns": _encode(item.messages[1:])} if item.messages[1:] else {}),
        }
        for item in items
    ]


def messages_in(doc: Mapping[str, str]) -> tuple[Message, ...]:
    first, later = asking(doc["prompt"]), doc.get("later_turns")
    return (*first, *map(Message._make, json.loads(later))) if later else first


def item_of(
    constraint: Constraint,
    prompt: str = "",
    cluster: str = "",
    tags: Mapping[str, str | int] | None = None,
) -> Item:
    """An item whose id follows from its content, so another draw never reuses an id."""
    prompt = prompt or constraint.prompt()
    name = f"{constraint.kind}-{short_hash([prompt, constraint.to_dict()])}"
    return Item(name, asking(prompt), constraint, cluster or name, tags or {})


def sentences_seen(judged: int) -> int:
    """Enough to show a repeat, and one more than are judged, which shows where those end."""
    return max(judged, 3) + 1


_TOKENS_A_SENTENCE = 48
_LABELLED = {"user": "Task: {}\n", "assistant": "Answer: {}\n\n"}
# A stop string that never comes. It keeps answers that were stopped early apart in lm-eval's
# cache, whose key is only the prompt and the settings.
EARLY_STOP = "<|ctg-opening|>"


def as_completion(item: Item) -> str:
    """For a model with no chat template, which goes on with the pattern."""
    if len(turns := item.conversation) == 1:
        return item.prompt
    return "".join(_LABELLED[role].format(content) for role, content in turns) + "Answer:"


def as_messages(item: Item, multiturn: bool = True) -> list[dict[str, str]]:
    return [
        turn._asdict() for turn in (item.conversation if multiturn else asking(as_completion(item)))
    ]


def completion_stops(item: Item) -> list[str]:
    stop = "\n" if item.constraint.one_sentence else "\nTask:"
    return [stop] if len(item.conversation) > 1 else []


# What a model that turns out to reason gets beyond a task's limit, unless the user has set one.
ROOM_TO_REASON = 8192


class TokenLimits(NamedTuple):
    """The task's own limit, the one in force, and what is added to it for reasoning."""

    default: int
    chosen: int
    reasoning: int

    @property
    def most(self) -> int:
        return self.chosen + self.reasoning

    def of(self, tags: Mapping[str, str | int]) -> int:
        """An item's limit. An opening gets room for its sentences and a lead-in.

        A limit that the user chose stands.
        """
        if JUDGED not in tags or self.chosen != self.default:
            return self.most
        sentences = int(tags.get(SEEN, tags[JUDGED])) + 1
        return min(self.chosen, _TOKENS_A_SENTENCE * sentences) + self.reasoning
