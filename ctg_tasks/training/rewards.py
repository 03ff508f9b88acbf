"""The reward function, in the forms that TRL and verl call."""

import json
import threading
import weakref
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ctg_tasks.constraints.base import MAX_DEPTH, Constraint, ConstraintLike, as_constraint
from ctg_tasks.constraints.checking import judge
from ctg_tasks.core.completion import Completion, text_of
from ctg_tasks.core.errors import CTGError
from ctg_tasks.extraction.lines import Reading, Request
from ctg_tasks.extraction.response import Text
from ctg_tasks.harness.reasoning_format import REASONING_FIELDS
from ctg_tasks.soundness import Candidate, faults_of
from ctg_tasks.text.words import answer_words
from ctg_tasks.training.trainers import CallingTrainer

Message = Mapping[str, Any]
Turns = str | Completion | Message | Sequence[Message] | None
# From the answers that earned something and their requests, to the share of it that each is paid.
Weigh = Callable[[list[str], list[Request]], list[float]]

# With TRL's defaults a call has one prompt, and a frame shows only among several. So the latest
# answers of each training run are kept, by the id of its `trainer_state`.
_REMEMBERED_ANSWERS = 256
_recent_answers: dict[int, deque[Candidate]] = {}
# verl calls from many threads. They take turns, so the judge of English is loaded only once.
_one_at_a_time = threading.Lock()


def reward(
    completions: Sequence[Turns],
    constraint: Sequence[ConstraintLike | None] | ConstraintLike,
    *,
    prompts: Sequence[Turns] | None = None,
    reading: Sequence[Reading | None] | Reading | None = None,
    starts_in_reasoning: bool = False,
    english: bool = True,
    _weigh: Weigh | None = None,
    **kwargs: Any,
) -> list[float | None]:
    """Partial credit from 0 to 1 for each completion, and 0 where it holds no sound answer.

    Constraints are checked in their strict forms. Loops, word lists, filler, what does not read as
    English and a frame earn nothing, and a completion never earns more than it would without its
    repeated sentences. A frame must recur in this call, or under TRL in the latest calls.

    Args:
        completions: Each a string, or a list of messages whose last assistant turn is scored.
        constraint: One for each completion, or one for all: a `Constraint`, a dict or its JSON.
            A row's None gives None, which tells TRL that this reward does not apply to it.
        prompts: What was asked, so that a repeat of it earns nothing. If a prompt ends in an open
            reasoning tag, its completion is reasoning until the tag closes.
        reading: "story", the default, or "reply": one for all, or one for each completion, as in
            the rows that `ctg export` writes. In both, bans and upper limits cover all the text.
        starts_in_reasoning: The chat template opens a reasoning tag. Under a trainer, that is
            found out by itself.
        english: False turns the test of English off, for text that is not English prose.
        kwargs: Whatever else the trainer passes. With `completion_ids` and the trainer's tokenizer,
            reasoning is found even where special tokens mark it.
    """
    if isinstance(completions, str | Mapping):
        raise CTGError("completions must be a list. Put a single one in brackets.")
    if not isinstance(english, bool):
        raise CTGError("english must be True or False. If it is a dataset's column, rename that.")
    size = len(completions)
    given = (
        [constraint] * size if isinstance(constraint, Constraint | Mapping | str) else constraint
    )
    prompts = [None] * size if prompts is None else prompts
    readings = [reading] * size if reading is None or isinstance(reading, str) else reading
    for name, values in (("constraint", given), ("prompts", prompts), ("reading", readings)):
        if values is None or isinstance(values, str) or len(values) != size:
            raise CTGError(f"{name} must be a list of {size}, one for each completion.")
    rows = [row for row in range(size) if given[row] is not None]
    token_ids = kwargs.get("completion_ids")
    trainer = None if token_ids is None else CallingTrainer.find(kwargs)
    responses = []
    for row in rows:
        turns = completions[row]
        is_one_turn = not isinstance(turns, list) or len(turns) == 1
        if trainer and token_ids is not None and is_one_turn:
            turns = trainer.trl_completion(token_ids[row], prompts[row]) or turns
        responses.append(_completion(turns, starts_in_reasoning))
    rules = [as_constraint(_without_nulls(given[row])) for row in rows]
    requests = []
    for row, rule in zip(rows, rules, strict=True):
        asked = text_of(_last_message(prompts[row], "user").get("content"))
        requests.append(rule.reading_request(asked).read_as(readings[row] or "story"))
    with _one_at_a_time:
        recent = _recent_of(kwargs.get("trainer_state"))
        scores, answers = _scores(rules, responses, requests, english, recent)
    if _weigh:
        earning = [n for n, score in enumerate(scores) if score]
        shares = _weigh([answers[n] for n in earning], [requests[n] for n in earning])
        for n, share in zip(earning, shares, strict=True):
            scores[n] *= share
    by_row = dict(zip(rows, scores, strict=True))
    return [by_row.get(row) for row in range(size)]


def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: ConstraintLike,
    extra_info: Mapping[str, Any] | None = None,
    *,
    reading: Reading | None = None,
    starts_in_reasoning: bool = False,
    english: bool = True,
    _weigh: Weigh | None = None,
    **kwargs: Any,
) -> float:
    """`reward` for one response. `ground_truth` is its constraint, and `extra_info` may have
    its `prompt` and `reading`. One response cannot show a frame."""
    if ground_truth is None:
        raise CTGError("ground_truth must be the row's constraint, as JSON or as a dict.")
    prompt = _without_nulls((extra_info or {}).get("prompt"))
    options: dict[str, Any] = {"prompts": [prompt], "starts_in_reasoning": starts_in_reasoning}
    options["reading"] = (extra_info or {}).get("reading") or reading
    trainer = CallingTrainer.find(kwargs)
    completion = (trainer and trainer.verl_completion(solution_str)) or solution_str
    return reward([completion], [ground_truth], english=english, _weigh=_weigh, **options)[0] or 0.0


def _recent_of(trainer_state: object) -> deque[Candidate]:
    """The latest answers of a training run. Outside one, nothing is kept from call to call."""
    if trainer_state is None:
        return deque()
    if (key := id(trainer_state)) not in _recent_answers:
        _recent_answers[key] = deque(maxlen=_REMEMBERED_ANSWERS)
        with suppress(TypeError):  # a state that is a plain dict takes no weak reference
            weakref.finalize(trainer_state, _recent_answers.pop, key)
    return _recent_answers[key]


def _scores(
    rules: list[Constraint],
    responses: list[Completion],
    requests: list[Request],
    english: bool,
    recent: deque[Candidate],
) -> tuple[list[float], list[str]]:
    """The responses' strict partial credit, or 0 if unsound, and answers. They join `recent`."""
    scores, answers, candidates, shortened = [], [], [], {}
    for row, (text, verdict) in enumerate(judge(rules, responses, requests, strictly=True)):
        scores.append(float(verdict.score))
        answers.append(text.answer)
        constraint = json.dumps(rules[row].to_dict())
        prompt_id = requests[row].prompt + constraint
        candidates.append(Candidate.of(prompt_id, constraint, text, verdict, english))
        if scores[row] and (once := _without_repeats(text)) is not None:
            shortened[row] = once
    # A loop can also meet a count, or fill the sentences before the one that matters.
    # The prompt is left out, since it might open reasoning that the shortened answer never closes.
    asked = [requests[row]._replace(prompt="") for row in shortened]
    again = judge([rules[row] for row in shortened], list(shortened.values()), asked, strictly=True)
    for row, (_, verdict) in zip(shortened, again, strict=True):
        scores[row] = min(scores[row], float(verdict.score))
    faults = faults_of(candidates, english, list(recent))
    recent.extend(candidates)
    paid = [0.0 if fault else score for score, fault in zip(scores, faults, strict=True)]
    return paid, answers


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
    return kept + text.answer[previous_end:] if len(seen) < len(text.sentences) else None


def _begins_one_of(words: tuple[str, ...], sentences: set[tuple[str, ...]]) -> bool:
    """Whether the words start one of the sentences. A token limit may cut even a word short."""
    return any(" ".join(sentence).startswith(" ".join(words)) for sentence in sentences)


def _without_nulls(value: Any, depth: int = 0) -> Any:
    """Drops keys whose value is None. Arrow gives each dict of a column all the others' keys."""
    value = value.tolist() if hasattr(value, "tolist") else value  # pandas reads lists as arrays
    if depth > 2 * MAX_DEPTH or not isinstance(value, Mapping | list):
        return value
    if isinstance(value, list):
        return [_without_nulls(part, depth + 1) for part in value]
    return {key: _without_nulls(part, depth + 1) for key, part in value.items() if part is not None}


def _completion(turns: Turns, starts_in_reasoning: bool) -> Completion:
    if isinstance(turns, Completion):
        return turns.replace(starts_in_reasoning=turns.starts_in_reasoning or starts_in_reasoning)
    message = _last_message(turns, "assistant")
    # A trainer that parses responses has already moved closed reasoning to a field of its own.
    is_parsed = any(message.get(key) is not None for key in REASONING_FIELDS)
    text = text_of(message.get("content"))
    return Completion(text, starts_in_reasoning=starts_in_reasoning and not is_parsed)


def _last_message(turns: Any, role: str) -> Message:
    if turns is None or isinstance(turns, str):
        return {"content": turns}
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
    return own[-1] if own else {}
