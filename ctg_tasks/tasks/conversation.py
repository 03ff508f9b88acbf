"""A system prompt and earlier turns, as users write them: in the form of OpenAI's `messages`."""

import ast
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.io.files import encodable
from ctg_tasks.tasks.item import Message

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_FORM = 'Write [{"role": "user", "content": "..."}, {"role": "assistant", "content": "..."}].'
RULES_SLOT = re.compile(r"(?<!\{)\{ ?(rules|constraint) ?\}", re.I)

# Makes the error for a problem with the message at an index, or with all of them (None).
ErrorAt = Callable[[int | None, str], CTGError]


class Conversation(NamedTuple):
    """What a suite or a row gives. `request` is the user's last message, and any may be empty."""

    system: str = ""
    turns: tuple[Message, ...] = ()
    request: str = ""

    def context_for(self, rule: Constraint) -> tuple[Message, ...]:
        """All that comes before the request, with the rule in the slots of the team's own turns."""
        opening = [Message("system", self.system)] if self.system else []
        return tuple(
            Message(role, content if role == "assistant" else with_rules(content, rule))
            for role, content in (*opening, *self.turns)
        )

    @property
    def states_the_rules(self) -> bool:
        return any(map(RULES_SLOT.search, (self.system, *(turn.content for turn in self.turns))))


def with_rules(text: str, rule: Constraint) -> str:
    """Fill in `{rules}` and `{constraint}`. Any other braces are the user's text."""
    return RULES_SLOT.sub(
        lambda slot: rule.as_rules() if slot[1].lower() == "rules" else rule.describe(), text
    )


def conversation_of(system: str, messages: Any, prompt: str, error: ErrorAt) -> Conversation:
    """Join the three fields. Without a `prompt`, a user's message at the end is the request."""
    turns = _messages_in(messages, error)
    instructions = [system.strip()]
    while turns and turns[0].role == "system":
        instructions.append(turns.pop(0).content)
    if turns and turns[-1].role == "user" and prompt.strip() in ("", turns[-1].content):
        prompt = turns.pop().content
    return Conversation(
        "\n\n".join(filter(None, dict.fromkeys(instructions))), tuple(turns), prompt
    )


def _messages_in(value: Any, error: ErrorAt) -> list[Message]:
    if isinstance(value, str):
        value = _parsed(value.strip(), error)
    if not isinstance(value, list | tuple):
        raise error(None, f"must be a list of messages. {_FORM}")
    messages = []
    for index, entry in enumerate(value):
        try:
            messages.append(_message(entry))
        except ValueError as problem:
            raise error(index, str(problem)) from None
    return [message for message in messages if message.content]


def _parsed(cell: str, error: ErrorAt) -> Any:
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError) as problem:
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return ast.literal_eval(cell)  # as pandas writes a list into a cell
        raise error(None, f"is not valid JSON ({problem}). {_FORM}") from None


def _message(entry: object) -> Message:
    if not isinstance(entry, Mapping) or "role" not in entry:
        raise ValueError(f'needs a "role" and a "content". {_FORM}')
    role, content = str(entry["role"]).strip().lower(), entry.get("content")
    if role in ("tool", "function") or entry.get("tool_calls") or entry.get("function_call"):
        raise ValueError("is a use of a tool, which cannot be sent. Put its result into a turn.")
    if role not in _ROLES:
        raise ValueError(f"has the unknown role {entry['role']!r:.40}. {suggest(role, _ROLES)}")
    if isinstance(content, list):
        content = "\n".join(map(_text_of_part, content))
    if not isinstance(content, str) or not (content.strip() or _ROLES[role] == "system"):
        raise ValueError(f'needs text as its "content", and has {content!r:.40}.')
    return Message(_ROLES[role], encodable(content).strip())


def _text_of_part(part: object) -> str:
    match part:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            return text
    remedy = 'Only parts like {"type": "text", "text": "..."} can be sent.'
    raise ValueError(f"has the part {part!r:.60}. {remedy}")
