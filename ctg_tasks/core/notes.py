"""What we remark on runs, as codes with values. Their words are here, and no logic reads them."""

from collections.abc import Mapping
from enum import Enum, unique
from typing import Any


class Note(str):
    """A `str`, since users get notes as text. Our own code looks at `code` and `values`."""

    code: "Code"
    values: Mapping[str, Any]


@unique
class Code(Enum):
    """Calling a code with its values makes a note."""

    # How a run departs from its task's standard. Boards keep these words in a row's key.
    SETTING = "{name}={value}"
    GENERATION_SETTING = "generation setting {name}={value}"
    TRIAL_SIZE = "trial with --limit or --samples: {size} of {total} prompts"
    TRIAL = "trial with --limit or --samples"
    SYSTEM_INSTRUCTION = "system instruction {digest:.6}"
    EXAMPLES_IN_ONE_TURN = "examples in one turn"
    FORCED_TEMPERATURE = "temperature forced to 1 by lm-eval's OpenAI back end"
    DROPPED_TEMPERATURE = "litellm may have dropped temperature 0 (use ctg-chat)"
    IGNORED_LIMIT = "the gguf back end ignores the token limit (use ctg-chat)"
    REJECTED = "the server rejected {name}"
    ELSEWHERE = "generated elsewhere"

    # Files
    UNUSABLE_FILE = "{error}"
    STRAY_SAMPLES = "{path}: belongs to no readable results file."
    UNUSABLE_VERDICTS = "the verdicts in {error}"
    SUPERSEDED = "{path}: a newer run of {model} has other scores, and counts."

    # Rows
    NO_SOUND_SCORE = "ranked by the papers' figures, junk included (`ctg rescore` adds sound_score)"
    SAMPLE_SIZE = "a sample of {size} of {total} prompts"
    SAMPLE = "a sample of the prompts"
    SAMPLED = "{count} of each prompt{how}"
    OTHER_SIGNATURE = "another signature ({changes})"
    OTHER_PROMPTS = "other prompts than the other rows"
    OTHER_GENERATION = "other generation settings than the other rows"
    NOT_AS_YOURS = "other prompts or settings than your runs"
    UNKNOWN_SETTINGS = "generated elsewhere, with unknown settings"
    EMPTY_REPLIES = "{count} of the server's replies stayed empty when asked again, and score 0"
    SHARED_CACHE = "shares a --use_cache path with another model, so may hold its answers"
    MIXED_ORIGINS = "its tasks came from different servers or commits of this name"
    NO_GAIN = "no gain, since its control was run under other conditions"
    IDENTICAL_SAMPLES = (
        "most prompts got one text for all their samples, which only looks like reliability: the "
        "temperature is ignored or very low, or a proxy caches replies"
    )
    NO_SAMPLES = "no samples, so no paired tests or failures (use --log_samples)"
    DAMAGED_SAMPLES = "damaged samples, so no paired tests or failures"
    UNREADABLE_SAMPLES = "unreadable samples, so no analyses or failures"
    JUDGED_BY = "judged by {judge}"
    NOT_JUDGED = "not read by a judge (`ctg judge`)"
    PARTLY_JUDGED = "a part of the judge's sample is unreadable or unasked, and left out"
    FROM_SOURCE = "{remark}"

    # Comparisons
    NOT_RUN = "{task}: not compared: {side} did not run it."
    MAYBE_SKIPPED = "{task}: not compared: it may be in a skipped file."
    NOT_ALIKE = (
        "{task}: not compared, since B has {change}. Use the same settings, or `ctg rescore` both."
    )
    NONE_SHARED = "{task}: not compared, since no prompt is known to be shared."
    SOME_SHARED = "{task}: compared on the {count} prompts that both ran."
    NOT_TESTED = (
        "{task}: not tested, since {metric} is undefined in one of the runs, or rests on one "
        "cluster."
    )
    FEWER_SAMPLES = "{task}: reliability is compared over {count} samples, which both runs have."
    CHANCE_FLIPS = (
        "The answers are sampled, so a prompt counts as changed only if chance cannot explain it. "
        "That takes at least --samples 4."
    )
    UNPAIRED = "{task}: tests are unpaired and flips unknown. {error}"
    OTHER_CONDITIONS = "{task}: generated under other conditions (A: {a}; B: {b})."
    ONE_CACHE = "{task}: both used one --use_cache path, so may share answers."
    METRIC_LEFT_OUT = "{task}: {metric} is left out, since its model or prompts differ."
    ONE_JUDGE = "Sense was judged by {judge}."
    OTHER_JUDGES = "{task}: sense is left out, since no one judge has read both (`ctg judge A B`)."
    STALE = "B's newest run is damaged or unfinished. Run it again, or remove it."
    UNTRUSTED = "{side}: {warning}"
    STEP_LEFT_OUT = "Step {step} is left out: it did not run the last step's tasks alike."

    def __call__(self, **values: Any) -> Note:
        note = Note(self.value.format(**values))
        note.code, note.values = self, values
        return note


def in_brief(note: Note) -> Note:
    """A note on a trial or a sample without its size, which differs from task to task."""
    return {Code.TRIAL_SIZE: Code.TRIAL(), Code.SAMPLE_SIZE: Code.SAMPLE()}.get(note.code, note)
