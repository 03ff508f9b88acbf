"""A response together with what is known of how it was generated."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.files.plain import encodable
from ctg_tasks.text.wrapping import is_finished, stops_mid_clause

# A token is about four characters, and hardly under two even in a loop.
_FEWEST_CHARACTERS_A_TOKEN = 2
_ASSUMED_LIMIT = 64
_SIGN_OFF = re.compile(r"[)\]}>*_`'’”…\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]$|#\w+$|-{3}$")
_LONGEST_SIGNATURE = 4
_ENDING = 60


class Facts(NamedTuple):
    """What the text alone cannot show. None means that nothing says.

    Attributes:
        in_reasoning: The response starts inside reasoning that the prompt opened.
        cut_off: The token limit ended it.
        tokens: How many tokens it has.
        limit: How many it was allowed.
    """

    in_reasoning: bool | None = None
    cut_off: bool | None = None
    tokens: int | None = None
    limit: int | None = None


class Generation(str):
    """A `str`, so that it passes through lm-eval and its cache as any response does."""

    facts = Facts()


def with_facts(text: str, facts: Facts) -> Generation:
    generation = Generation(text)
    generation.facts = facts
    return generation


def facts_of(response: object) -> Facts:
    return response.facts if isinstance(response, Generation) else Generation.facts


def as_sent(
    response: object, prompt: object, limit: int | None, drops_reasoning: bool
) -> Generation:
    """A response, with what follows from its prompt as sent and from the run's settings.

    With `think_end_token`, lm-eval `drops_reasoning` that closes, tag and all. Then only a
    response that was cut off can still be inside it.
    """
    text, (in_reasoning, cut_off, tokens, _) = text_of(response), facts_of(response)
    if in_reasoning is None:
        in_reasoning = isinstance(prompt, str) and opens_reasoning(prompt)
        if in_reasoning and drops_reasoning:
            in_reasoning = looks_cut_off(text, limit) if cut_off is None else cut_off
    return with_facts(encodable(text), Facts(in_reasoning, cut_off, tokens, limit))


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


def ends_in_a_loop(response: str) -> bool:
    return len(response) > 3 * _ENDING and response.count(response[-_ENDING:]) > 3


def looks_cut_off(response: str, limit: int | None) -> bool:
    """An estimate of whether the token limit ended a response."""
    text = response.rstrip()
    is_long = len(response) >= _FEWEST_CHARACTERS_A_TOKEN * (limit or _ASSUMED_LIMIT)
    if is_long and ends_in_a_loop(response):
        return True
    if not text or is_finished(text) or _SIGN_OFF.search(text, max(0, len(text) - 40)):
        return False
    before, _, last_line = text.rpartition("\n")
    if stops_mid_clause(last_line):
        return True
    is_signature = last_line.count(" ") < _LONGEST_SIGNATURE and before.rstrip().endswith(",")
    if is_signature or (": " in last_line and last_line[-1].isdigit()):
        return False
    # Some models never punctuate, so a first sentence must be long enough to have met the limit.
    has_punctuated = ". " in text or ".\n" in text
    return has_punctuated or is_long
