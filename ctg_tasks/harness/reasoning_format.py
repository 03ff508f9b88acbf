"""How a model marks its reasoning, learnt from its own chat template or response template.

A format that `extraction/delimiters.py` lacks is rewritten to `<think>` tags as the model answers.
So a new family needs no release, and its saved answers can be scored again without its tokenizer.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ctg_tasks.extraction.delimiters import CLOSING, delimits_reasoning

_QUESTION, _THOUGHT, _ANSWER = "CTGQUESTION", "CTGTHOUGHT", "CTGANSWER"
REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
_END_OF_PROMPT = 400


class ReasoningFormat(NamedTuple):
    """The marks that a model puts around its reasoning and its answer.

    Attributes:
        opening: Before the reasoning. The prompt may hold a part of it.
        closing: Between the reasoning and the answer.
        answer_opening: Before an answer that has no reasoning. The prompt may hold a part of it.
        ending: After the answer.
    """

    opening: str
    closing: str
    answer_opening: str
    ending: str

    def as_think_tags(self, prompt: str, response: str) -> str:
        """The response with its reasoning in `<think>` tags, and without the model's own marks."""
        has_closed = re.search(_pattern(self.closing), response) is not None
        # An opening that every answer has too is no sign of reasoning.
        may_reason = has_closed or self.opening.split() != self.answer_opening.split()
        if may_reason and (rest := _after(self.opening, prompt, response)) is not None:
            thought, *answer = re.split(_pattern(self.closing), rest, maxsplit=1)
            closed = f"</think>{self._without_ending(answer[0])}" if answer else ""
            return f"<think>{thought}{closed}"
        rest = _after(self.answer_opening, prompt, response)
        return self._without_ending(response if rest is None else rest)

    def _without_ending(self, answer: str) -> str:
        first_marker = re.match(r"\s*(<[^<>]+>|\[[^\[\]]+\])", self.ending)
        return answer.partition(first_marker[1])[0] if first_marker else answer


def unknown_format_of(tokenizer: Any) -> ReasoningFormat | None:
    """The model's format, unless it has none or we read it as it is."""
    found = _from_chat_template(tokenizer) or _from_response_template(tokenizer)
    is_new = found and found.closing.strip() and not re.search(CLOSING, found.closing, re.I)
    return found if is_new else None


class ReasoningDecoder:
    """Decodes a model's tokens so that its reasoning can still be told from its answer.

    Attributes:
        own_format: The model's format, if we cannot read it as it is.
        delimiters: The special tokens that mark reasoning, by their ids. Decoding keeps them.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer, self.own_format = tokenizer, unknown_format_of(tokenizer)
        special = _special_tokens(tokenizer)
        own_marks = self.own_format or ()
        self.delimiters = {
            number: token
            for number, token in special.items()
            if delimits_reasoning(token) or any(token in mark for mark in own_marks)
        }
        self._skipped = special.keys() - self.delimiters.keys()

    def decode(self, tokens: list[int]) -> str:
        if self.delimiters.keys().isdisjoint(tokens):
            return str(self._tokenizer.decode(tokens, skip_special_tokens=True))
        return str(
            self._tokenizer.decode([token for token in tokens if token not in self._skipped])
        )

    def with_think_tags(self, prompt: str, text: str) -> str:
        return self.own_format.as_think_tags(prompt, text) if self.own_format else text


def _special_tokens(tokenizer: Any) -> dict[int, str]:
    """The tokens that decoding usually skips, by their ids."""
    try:
        added = tokenizer.added_tokens_decoder.items()
    except (AttributeError, NotImplementedError):  # Mistral's own tokenizers
        numbers = tokenizer.all_special_ids
        return dict(zip(numbers, tokenizer.convert_ids_to_tokens(numbers), strict=True))
    return {number: token.content for number, token in added if token.special}


def _from_chat_template(tokenizer: Any) -> ReasoningFormat | None:
    """Has the template write a turn with reasoning and one without, and sees what it adds."""
    plain = {"role": "assistant", "content": _ANSWER}
    turns = plain | dict.fromkeys(REASONING_FIELDS, _THOUGHT), plain
    question = {"role": "user", "content": _QUESTION}
    try:
        reasoned, direct = (
            tokenizer.apply_chat_template([question, turn], tokenize=False) for turn in turns
        )
    except Exception:  # it has no template, or one that refuses such a turn
        return None
    parts = re.search(f"{_QUESTION}(.*?){_THOUGHT}(.*){_ANSWER}(.*)", reasoned, re.S)
    answer_opening = re.search(f"{_QUESTION}(.*){_ANSWER}", direct, re.S)
    if not parts or not answer_opening:
        return None
    return ReasoningFormat(parts[1], parts[2], answer_opening[1], parts[3])


def _from_response_template(tokenizer: Any) -> ReasoningFormat | None:
    """Some chat templates leave reasoning out of past turns, and only this says how it looks."""
    fields = (getattr(tokenizer, "response_template", None) or {}).get("fields", {})

    def marks(field: Mapping[str, Any]) -> list[str]:
        given = (field.get(edge) or "" for edge in ("open", "close"))
        return [mark if isinstance(mark, str) else mark[0] for mark in given]

    opening, closing = marks(next((fields[n] for n in REASONING_FIELDS if n in fields), {}))
    answer_opening, ending = marks(fields.get("content", {}))
    if not (opening and closing):
        return None
    return ReasoningFormat(opening, closing + answer_opening, answer_opening, ending)


def _pattern(marks: str) -> str:
    """A regular expression for marks. Models are loose about the white space between them."""
    return r"\s*".join(map(re.escape, re.findall(r"<[^<>\s]*>|[^<\s]+|<", marks)))


def _after(marks: str, prompt: str, response: str) -> str | None:
    """The response after some marks, if they stand where the prompt meets the response."""
    tail = prompt[-_END_OF_PROMPT:].rstrip()
    text = tail + response.lstrip()
    for found in re.finditer(_pattern(marks), text[: 2 * _END_OF_PROMPT]):
        if found.start() <= len(tail) <= found.end():
            return text[found.end() :]
    return None
