"""Helpers with which several kinds build their verdicts: spans, partial credit and reasons."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice

from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted, listed, listed_words, ordinal
from ctg_tasks.extraction.response import Text
from ctg_tasks.text.matching import Span

# A looping response can hold thousands of occurrences, and spans are saved with every sample.
MAX_SPANS = 50


def raw_spans(text: Text, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Convert spans of the cleaned answer into sorted spans of the raw response."""
    return tuple(sorted({text.raw_span(start, end) for start, end in islice(spans, MAX_SPANS)}))


def closeness(distance: int) -> float:
    """Give partial credit for a near miss: 1 on target, then 1/2, 1/3 and so on."""
    return 1 / (1 + distance)


def missing_reason(words: list[str]) -> str:
    return f"{listed_words(words)} {'is' if len(words) == 1 else 'are'} missing"


def missing_sentence(text: Text, number: int | str, measured: dict[str, object]) -> Verdict:
    has = counted(len(text.sentences), "sentence")
    reason = f"there is no sentence {number}: the answer has {has}"
    return Verdict(False, 0.0, reason, measured, cause="missing_sentence")


def word_in_unit(text: Text, word: str, unit: str, wanted: int, found: dict[Span, int]) -> Verdict:
    """Judge whether a word is in the wanted sentence or paragraph, as `unit` says.

    `found` maps each occurrence of the word to the number of the unit that holds it, or to 0.
    """
    numbers = sorted(set(found.values()) - {0})
    if found and not numbers:
        reason = f'"{word}" is only in a greeting, a heading or a signature'
        spans = raw_spans(text, found)
        return Verdict(False, 0.0, reason, {"distance": None}, spans, cause=f"wrong_{unit}")
    if not numbers:
        return Verdict(False, 0.0, missing_reason([word]), {"distance": None}, cause="missing_word")
    nearest = min(numbers, key=lambda number: abs(number - wanted))
    distance = abs(nearest - wanted)
    units = unit if len(numbers) == 1 else f"{unit}s"
    where = f"{units} {listed(numbers)}, not {wanted}" if distance else f"{unit} {wanted}"
    reason, measured = f'"{word}" is in {where}', {"distance": distance}
    spans = raw_spans(text, (span for span, number in found.items() if number == nearest))
    cause = f"wrong_{unit}"
    return Verdict(distance == 0, closeness(distance), reason, measured, spans, cause=cause)


def fail_if_repeated(verdict: Verdict, copies: int, reason: str, cause: str) -> Verdict:
    """Fail an answer with several `copies` of what was asked for, and divide its score by them."""
    if copies < 2:
        return verdict
    return replace(verdict, passed=False, score=verdict.score / copies, reason=reason, cause=cause)


def position_name(position: int | str) -> str:
    """Word a position for a prompt: "the 2nd", "the last" or "every"."""
    if position == "every":
        return "every"
    return f"the {ordinal(position) if isinstance(position, int) else position}"


def numbers_at(position: int | str, count: int) -> list[int]:
    """List the numbers from 1 to `count` that a number, "first", "last" or "every" selects."""
    if position == "every":
        return list(range(1, count + 1))
    number = position if isinstance(position, int) else {"first": 1, "last": count}[position]
    return [number] if 1 <= number <= count else []


def combine_sentences(verdicts: list[Verdict], measured: Mapping[str, object]) -> Verdict:
    """Join the verdicts on several sentences: the first failure, with the mean score."""
    failed = [verdict for verdict in verdicts if not verdict.passed]
    if not failed and len(verdicts) > 1:
        return Verdict(True, 1.0, f"all {len(verdicts)} sentences keep the rule", measured)
    mean_score = sum(verdict.score for verdict in verdicts) / len(verdicts)
    return replace((failed or verdicts)[0], score=mean_score, measured=measured)
