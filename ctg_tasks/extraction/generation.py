"""A response together with what is known of how it was generated.

Users' caches hold these classes pickled, so their module and names must stay.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Reply(NamedTuple):
    """What a server said beside the text.

    `sent` has the request's settings, and `rejected` names those that it had to go without.
    """

    finish_reason: str | None
    refused: bool
    prompt_tokens: int | None
    reasoning_tokens: int | None
    reasoning: str | None
    sent: Mapping[str, Any]
    rejected: Sequence[str]


class Facts(NamedTuple):
    """What the text alone cannot show. None means that nothing says."""

    in_reasoning: bool | None = None  # it starts inside reasoning that the prompt opened
    cut_off: bool | None = None
    tokens: int | None = None
    limit: int | None = None
    reply: Reply | None = None
    ended_early: bool = False  # by release 0.3.0, once it seemed that it could earn nothing


class Generation(str):
    """A `str`, so that it passes through lm-eval and its cache as any response does."""

    facts = Facts()


def with_facts(text: str, facts: Facts) -> Generation:
    generation = Generation(text)
    generation.facts = facts
    return generation


def facts_of(response: object) -> Facts:
    return response.facts if isinstance(response, Generation) else Generation.facts


def text_of(response: object) -> str:
    """The text of a string, of bytes, or of an API's list of chunks. Anything else has none."""
    if isinstance(response, str):
        return response
    if isinstance(response, bytes | bytearray):
        return response.decode(errors="replace")
    return "".join(map(_text_of_chunk, response)) if isinstance(response, list) else ""


def _text_of_chunk(chunk: object) -> str:
    if not isinstance(chunk, Mapping):
        return chunk if isinstance(chunk, str) else ""
    if chunk.get("type") in ("thinking", "reasoning"):
        thought = chunk.get("thinking") or chunk.get("text")
        return f"<think>{text_of(thought)}</think>"
    return text_of(chunk.get("text"))
