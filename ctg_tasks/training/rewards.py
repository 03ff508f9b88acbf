"""The reward function, in the form that TRL's GRPO trainer calls."""

from collections.abc import Mapping, Sequence
from typing import Any

from ctg_tasks.constraints import Constraint, as_constraint
from ctg_tasks.constraints.base import MAX_DEPTH, ConstraintLike
from ctg_tasks.constraints.checking import judge
from ctg_tasks.errors import CTGError
from ctg_tasks.extraction import Text
from ctg_tasks.text import answer_words

Message = Mapping[str, Any]
Turns = str | Message | Sequence[Message] | None


def reward(
    completions: Sequence[Turns],
    constraint: Sequence[ConstraintLike | None] | ConstraintLike,
    *,
    prompts: Sequence[Turns] | None = None,
    **kwargs: Any,
) -> list[float | None]:
    """Partial credit from 0 to 1 for each completion, and 0 where it holds no usable answer.

    Constraints are checked in their strict forms, and a completion never earns more than it
    would without its repeated sentences.

    Args:
        completions: Each a string, or a list of messages whose last assistant turn is scored.
        constraint: One for each completion, or one for all: a `Constraint`, a dict or its JSON.
            A row's None gives None, which tells TRL that this reward does not apply to it.
        prompts: What was asked, so that a repeat of it earns nothing.
        kwargs: Whatever else the trainer passes. It is ignored.
    """
    if isinstance(completions, str | Mapping):
        raise CTGError("completions must be a list. Put a single one in brackets.")
    size = len(completions)
    given = (
        [constraint] * size if isinstance(constraint, Constraint | Mapping | str) else constraint
    )
    prompts = [None] * size if prompts is None else prompts
    for name, values in (("constraint", given), ("prompts", prompts)):
        if values is None or isinstance(values, str) or len(values) != size:
            raise CTGError(f"{name} must be a list of {size}, one for each completion.")
    rows = [row for row in range(size) if given[row] is not None]
    scores = _scores(
        [as_constraint(_without_nulls(given[row])) for row in rows],
        [_text_of(completions[row], "assistant") for row in rows],
        [_text_of(prompts[row], "user") for row in rows],
    )
    return list(map(dict(zip(rows, scores, strict=True)).get, range(size)))


def _scores(rules: list[Constraint], responses: list[str], prompts: list[str]) -> list[float]:
    scores, shortened = [], {}
    for row, (text, verdict) in enumerate(judge(rules, responses, prompts, strictly=True)):
        scores.append(float(verdict.score))
        if verdict.score and (answer := _without_repeats(text)) is not None:
            shortened[row] = answer
    # A loop can also meet a count, or fill the sentences before the one that matters.
    again = judge(
        [rules[row] for row in shortened],
        list(shortened.values()),
        [prompts[row] for row in shortened],
        strictly=True,
    )
    for row, (_, verdict) in zip(shortened, again, strict=True):
        scores[row] = min(scores[row], float(verdict.score))
    return scores


def _without_repeats(text: Text) -> str | None:
    """The answer with each sentence only the first time, or None if none is repeated."""
    seen: set[tuple[str, ...]] = set()
    kept, gap, previous_end = "", "", 0
    for number, (start, end) in enumerate(text.sentences, 1):
        # A dropped sentence leaves its line or paragraph break behind.
        gap = max(text.answer[previous_end:start], gap, key=lambda space: space.count("\n"))
        previous_end = end
        words = tuple(answer_words(text.answer[start:end]))
        cut_off = number == len(text.sentences) and "unfinished" in text.flags
        if words in seen or (cut_off and _begins_one_of(words, seen)):
            continue
        seen.add(words)
        kept, gap = kept + gap + text.answer[start:end], ""
    return kept if len(seen) < len(text.sentences) else None


def _begins_one_of(words: tuple[str, ...], sentences: set[tuple[str, ...]]) -> bool:
    """The token limit stops a loop in the middle of a sentence, or of a word."""
    return any(" ".join(sentence).startswith(" ".join(words)) for sentence in sentences)


def _without_nulls(value: Any, depth: int = 0) -> Any:
    """Arrow gives each dict of a column the keys of all the others, filled with None."""
    if not isinstance(value, Mapping) or depth > MAX_DEPTH:
        return value
    fields = {key: each for key, each in value.items() if each is not None}
    if isinstance(fields.get("parts"), list):
        fields["parts"] = [_without_nulls(part, depth + 1) for part in fields["parts"]]
    return fields


def _text_of(turns: Any, role: str) -> str:
    """The text itself, or that of the role's last message."""
    if turns is None or isinstance(turns, str):
        return turns or ""
    messages = [turns] if isinstance(turns, Mapping) else turns
    if not isinstance(messages, Sequence) or not all(
        isinstance(message, Mapping) and message.keys() & {"role", "content"}
        for message in messages
    ):
        raise CTGError(
            f"{turns!r:.80} is neither text nor a list of messages. "
            'Decode token ids first, and give each message a "role" and a "content".'
        )
    own = [message for message in messages if message.get("role", role) == role]
    content = own[-1].get("content") if own else None
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return content or ""
