"""The result of checking one response against one constraint."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

# The flags of a response with no answer, the most telling first, and their words.
UNUSABLE = {
    "unfinished_reasoning": "the reasoning never ends, so there is no answer",
    "refusal": "the response is a refusal",
    "echo": "the response only repeats what was asked",
    "empty": "the response holds no answer",
}
UNUSABLE_FLAGS = frozenset(UNUSABLE)

LOOP, WORD_LIST, FILLER, FRAME, NOT_ENGLISH = "loop", "word list", "filler", "frame", "not English"
# Why an answer is junk (the opposite of sound), and the words for it. Retries send these words to
# the model, as they do each `reason`, so a change can move their results.
FAULTS = {
    **UNUSABLE,
    LOOP: "the answer repeats itself",
    WORD_LIST: "the answer only lists words",
    FILLER: "the answer is mostly filler",
    FRAME: "one wording is reused for many prompts",
    NOT_ENGLISH: "the answer does not read as English",
}
NO_ANSWER, REPETITIVE = "no answer", "repetitive"
_FLAG_WORDS = {
    "multi_sentence": "several sentences",
    "echo": "repeats the prompt",
    "unfinished": "stops mid-sentence",
    "cut_off": "cut off by the token limit",
    FRAME: "reused wording",
}


def flag_in_words(flag: str) -> str:
    return _FLAG_WORDS.get(flag, flag.replace("_", " "))


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether a response obeys a constraint, how nearly, and why. It is true if it passed.

    Attributes:
        passed: The constraint holds.
        score: Partial credit from 0 to 1, which is 1 exactly when `passed`.
        reason: One plain sentence.
        measured: What was counted or found, as JSON values. Metrics are computed from it.
        spans: The `(start, end)` offsets in the raw response that decided the verdict.
        flags: Facts about the response, such as `refusal` or `unfinished`.
        parts: For `all_of` and `any_of`, the verdict of each part.
        cause: Why it failed, as a code that many failures share. `measured` has its values.
        soundness: The `fault`, or a function that finds it, since that may load a model.
    """

    passed: bool
    score: float
    reason: str
    measured: Mapping[str, Any] = field(default_factory=dict)
    spans: tuple[tuple[int, int], ...] = ()
    flags: frozenset[str] = frozenset()
    parts: tuple["Verdict", ...] = ()
    cause: str = ""
    soundness: str | Callable[[], str] | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.passed not in (True, False):
            raise ValueError(f"passed must be True or False, not {self.passed!r:.80}")
        if not 0 <= self.score <= 1:
            raise ValueError(f"score must be from 0 to 1, not {self.score!r:.80}")
        if self.passed and self.cause:
            object.__setattr__(self, "cause", "")

    def __bool__(self) -> bool:
        return bool(self.passed)

    @property
    def usable(self) -> bool:
        """The response holds an answer: it is not empty, a refusal, an echo or cut reasoning."""
        return UNUSABLE_FLAGS.isdisjoint(self.flags)

    @property
    def fault(self) -> str | None:
        """Why the answer is junk, as a key of `FAULTS`: "" if it is sound, None if not judged."""
        return self.soundness() if callable(self.soundness) else self.soundness

    @property
    def sound(self) -> bool | None:
        """The answer is usable, is not degenerate, and reads as English."""
        return None if self.fault is None else not self.fault

    @property
    def succeeded(self) -> bool:
        """The constraint holds and the answer is not junk. Every output calls this a pass."""
        return bool(self.passed) and not self.fault

    @property
    def explanation(self) -> str:
        """The `reason`, and the fault of an answer that passed."""
        if self.passed and self.fault:
            return f"{self.reason}, but it scores 0: {FAULTS[self.fault]}"
        return self.reason

    def to_dict(self) -> dict[str, Any]:
        fields = {
            "passed": self.passed,
            "score": self.score,
            "reason": self.reason,
            "cause": self.cause,
            "flags": sorted(self.flags),
            "measured": dict(self.measured),
            "spans": self.spans,
        }
        if self.fault is not None:
            fields |= {"sound": self.sound, "fault": self.fault}
        if self.parts:
            fields["parts"] = [part.to_dict() for part in self.parts]
        return fields

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Verdict":
        return cls(
            fields["passed"],
            fields["score"],
            fields["reason"],
            fields["measured"],
            tuple((start, end) for start, end in fields["spans"]),
            frozenset(fields["flags"]),
            tuple(map(cls.from_dict, fields.get("parts", ()))),
            fields["cause"],
            fields.get("fault"),
        )
