"""What a model returned for one request."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct, structs

# The words that back ends have for an answer that reached the token limit.
_AT_THE_LIMIT = ("length", "max_tokens", "model_length")


class Usage(Struct, frozen=True):
    """What one try took. None means unknown.

    Attributes:
        completion_tokens: All that were generated, with the reasoning.
        seconds: Its share of the time, during which other requests were answered too.
        batched: It went through a Batch API, at half the price.
    """

    completion_tokens: int | None = None
    prompt_tokens: int | None = None
    reasoning_tokens: int | None = None
    seconds: float | None = None
    batched: bool = False


class ServerRequest(Struct, frozen=True):
    """The settings that a server was sent, and the names of those that it had rejected."""

    sent: dict[str, Any]
    rejected: list[str]


class Completion(Struct, frozen=True):
    """A model's text, with what the text alone cannot show. None means unknown.

    Attributes:
        reasoning: Reasoning that a server returned apart from the text.
        finish_reason: Why it ended, in the back end's own word, such as `stop` or `length`.
        starts_in_reasoning: The prompt opened a reasoning tag, which the text has yet to close.
        refused: The server marked it as a refusal, or filtered it.
        request: What was sent, if a server answered through `ctg-chat`.
        ended_early: Generation was stopped since the story seemed lost. Only old runs have this.
        discarded: The tries that were paid for and thrown away, such as one that ran out.
    """

    text: str = ""
    reasoning: str | None = None
    finish_reason: str | None = None
    usage: Usage = Usage()
    token_limit: int | None = None
    starts_in_reasoning: bool | None = None
    refused: bool = False
    request: ServerRequest | None = None
    ended_early: bool = False
    discarded: tuple[Usage, ...] = ()

    @classmethod
    def of(cls, response: object) -> "Completion":
        """A completion is returned as it is. Any other response brings only its text."""
        return response if isinstance(response, cls) else cls(text_of(response))

    @property
    def cut_off(self) -> bool | None:
        return self.finish_reason in _AT_THE_LIMIT if self.finish_reason else None

    @property
    def is_empty_reply(self) -> bool:
        """It has no text, and neither the token limit nor a refusal explains that."""
        return not (self.text.strip() or self.cut_off or self.refused)

    @property
    def usages(self) -> tuple[Usage, ...]:
        """All that was paid for."""
        return *self.discarded, self.usage

    def after(self, earlier: "Completion") -> "Completion":
        """A copy that also counts the cost of an earlier try, which it replaces."""
        return self.replace(discarded=(*earlier.usages, *self.discarded))

    def replace(self, **fields: Any) -> "Completion":
        return structs.replace(self, **fields)


def finish_reason_for(cut_off: bool) -> str:
    return "length" if cut_off else "stop"


def text_of(content: object) -> str:
    """The text of a string, of bytes, or of an API's list of chunks. Anything else has none."""
    if isinstance(content, str):
        return content
    if isinstance(content, bytes | bytearray):
        return content.decode(errors="replace")
    return "".join(map(_text_of_chunk, content)) if isinstance(content, list) else ""


def _text_of_chunk(chunk: object) -> str:
    if not isinstance(chunk, Mapping):
        return chunk if isinstance(chunk, str) else ""
    if chunk.get("type") in ("thinking", "reasoning"):
        thought = chunk.get("thinking") or chunk.get("text")
        return f"<think>{text_of(thought)}</think>"
    return text_of(chunk.get("text"))
