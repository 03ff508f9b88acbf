"""What several constraints share in turning measurements into a verdict."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from ctg_tasks.core.verdict import Verdict
from ctg_tasks.core.wording import counted, listed_words, ordinal
from ctg_tasks.extraction import Text

# A looping response can hold thousands of occurrences, and spans are saved with every sample.
MAX_SPANS = 50


def raw_spans(text: Text, spans: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    return tuple(sorted({text.raw_span(start, end) for start, end in islice(spans, MAX_SPANS)}))


def closeness(distance: int) -> float:
    """Partial credit: 1 on target, then 1/2, 1/3 and so on."""
    return 1 / (1 + distance)


def missing_sentence(text: Text, number: int | str, measured: dict[str, object]) -> Verdict:
    has = counted(len(text.sentences), "sentence")
    reason = f"there is no sentence {number}: the answer has {has}"
    return Verdict(False, 0.0, reason, measured, cause="missing_sentence")


def distinct(words: tuple[str, ...]) -> list[str]:
    return list({word.casefold(): word for word in words}.values())


def absent(words: list[str]) -> str:
    return f"{listed_words(words)} {'is' if len(words) == 1 else 'are'} missing"


def name_of(place: int | str) -> str:
    """Such as "the 2nd", "the last" or "every"."""
    if place == "every":
        return "every"
    return f"the {ordinal(place) if isinstance(place, int) else place}"


def chosen(choice: int | str, available: int) -> list[int]:
    """The numbers, from 1, that a place or "every" picks out of those available."""
    if choice == "every":
        return list(range(1, available + 1))
    number = choice if isinstance(choice, int) else {"first": 1, "last": available}[choice]
    return [number] if 1 <= number <= available else []


def over_sentences(verdicts: list[Verdict]) -> Verdict:
    """One verdict for a rule that each of several sentences must keep."""
    if len(verdicts) == 1:
        return verdicts[0]
    failed = [verdict for verdict in verdicts if not verdict.passed]
    if not failed:
        return Verdict(True, 1.0, f"all {len(verdicts)} sentences keep the rule")
    return replace(failed[0], score=sum(verdict.score for verdict in verdicts) / len(verdicts))
