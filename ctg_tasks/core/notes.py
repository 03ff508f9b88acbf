"""What we remark on runs, as codes with values. Their words are here, and no logic reads them."""

from collections.abc import Mapping
from enum import Enum, unique
from typing import Any

from ctg_tasks.core.wording import listed

_STOPS = {"\n\n": "a blank line", "\n": "the end of a line"}
# What each of these settings changed in a run.
_SETTINGS = {
    "ctg_seed": "the prompts are not the standard draw",
    "ctg_num_fewshot": "examples came before each prompt",
    "ctg_reasoning_tokens": "the tokens for reasoning were limited by hand",
    "ctg_templates": "the prompts are not in the standard wording",
    "ctg_cleanup": "each response was checked whole, talk and reasoning included",
    "ctg_english": "the check that answers are English was off",
    "ctg_parser": "the grammar was read by another parser than the default",
    "temperature": "the temperature was not the task's own",
    "max_gen_toks": "the token limit was not the task's own",
}
# The fields of a signature, apart from libraries' versions.
_SIGNED = {
    "version": "the task's version",
    "items": "the prompts",
    "cleanup": "whether talk and reasoning are checked",
    "checkers": "the version of the checkers",
    "english": "the check that answers are English",
    "reading": "whether a response is read as a story or a reply",
    "shots": "the number of examples",
    "plugins": "the code of the suite's own constraints",
    "parser": "the parser",
}


class Note(str):
    """A `str`, since users get notes as text. Our own code looks at `code` and `values`."""

    code: "Code"
    values: Mapping[str, Any]


@unique
class Code(Enum):
    """Calling a code with its values makes a note."""

    # How a run departs from its task's standard. Boards keep these words in a row's key, so they
    # cannot change. A reader gets `plainly` of them.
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
    NO_SOUND_SCORE = (
        "ranked by the paper's metric, in which junk can score (`ctg rescore` fixes that)"
    )
    SAMPLE_SIZE = "estimated from {size:,} of the {total:,} prompts"
    SAMPLE = "estimated from a part of the prompts"
    SAMPLED = "{count} of each prompt{how}"
    OTHER_SIGNATURE = "another version of the prompts or the scoring ({changes})"
    OTHER_VERSION = "another version of the prompts or the scoring"
    OTHER_PROMPTS = "the other models got other prompts"
    OTHER_GENERATION = "the other models had other generation settings"
    NOT_AS_YOURS = "the ranked models had other prompts or settings, so compare with care"
    UNKNOWN_SETTINGS = (
        "the answers were given to `ctg score`, so how they were generated is unknown"
    )
    EMPTY_REPLIES = "{count} of the server's replies stayed empty when asked again, and score 0"
    SHARED_CACHE = "shares a --use_cache path with another model, so may hold its answers"
    MIXED_ORIGINS = "its tasks came from different servers or commits of this name"
    NO_GAIN = "no gain is shown, since the task to compare with was run with other settings"
    IDENTICAL_SAMPLES = (
        "most prompts got one text for all their samples, which only looks like reliability: the "
        "temperature is ignored or very low, or a proxy caches replies"
    )
    NO_SAMPLES = "the answers were not saved, so only larger gaps can be found (use --log_samples)"
    DAMAGED_SAMPLES = "the file of answers is damaged, so only larger gaps can be found"
    UNREADABLE_SAMPLES = "the file of answers cannot be read, so none is shown or analysed"
    JUDGED_BY = "judged by {judge}"
    NOT_JUDGED = "not read by a judge (`ctg judge`)"
    PARTLY_JUDGED = "some answers that were chosen for the judge got no verdict, and are left out"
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
        "{task}: not tested, since {metric} is undefined in one of the runs, or has too few "
        "different prompts."
    )
    FEWER_SAMPLES = "{task}: reliability is compared over {count} samples, which both runs have."
    CHANCE_FLIPS = (
        "The answers are sampled, so a prompt counts as changed only if chance cannot explain it. "
        "That takes at least --samples 4."
    )
    UNPAIRED = (
        "{task}: the answers cannot be read, so only larger gaps can be found, and not which "
        "answers changed. {error}"
    )
    OTHER_CONDITIONS = "{task}: the two were not run alike. A: {a}. B: {b}."
    ONE_CACHE = "{task}: both used one --use_cache path, so may share answers."
    METRIC_LEFT_OUT = "{task}: {metric} is left out, since its model or prompts differ."
    ONE_JUDGE = "Sense was judged by {judge}."
    OTHER_JUDGES = "{task}: sense is left out, since no one judge has read both (`ctg judge A B`)."
    STALE = "B's newest run is damaged or unfinished. Run it again, or remove it."
    UNTRUSTED = "{side}: {warning}"
    STEP_LEFT_OUT = "Step {step} is left out: its tasks or settings differ from the last step's."

    def __call__(self, **values: Any) -> Note:
        note = Note(self.value.format(**values))
        note.code, note.values = self, values
        return note


def in_brief(note: Note) -> Note:
    """A note without the details that differ from task to task, such as a trial's size."""
    brief = {
        Code.TRIAL_SIZE: Code.TRIAL,
        Code.SAMPLE_SIZE: Code.SAMPLE,
        Code.OTHER_SIGNATURE: Code.OTHER_VERSION,
    }
    return brief[note.code]() if note.code in brief else note


def plainly(note: Note) -> str:
    """A note as a clause for a reader. Most already are one, but not those that boards keep."""
    values = note.values
    match note.code:
        case Code.GENERATION_SETTING if values["name"] == "until":
            return _where_answers_end(values["value"])
        case Code.GENERATION_SETTING if values["name"] == "do_sample":
            return f"the answers were {'sampled' if values['value'] else 'greedy'}"
        case Code.SETTING | Code.GENERATION_SETTING:
            what = _SETTINGS.get(values["name"], "a generation setting was changed")
            return f"{what} ({Code.SETTING(**values)})"
        case Code.TRIAL_SIZE:
            return f"a trial on only {values['size']:,} of the {values['total']:,} prompts"
        case Code.TRIAL:
            return "a trial on only some of the prompts"
        case Code.SYSTEM_INSTRUCTION:
            return f"a system prompt was added (its fingerprint is {values['digest']:.6})"
        case Code.EXAMPLES_IN_ONE_TURN:
            return "the examples and the prompt were sent as one chat message"
        case Code.OTHER_SIGNATURE:
            parts = (_SIGNED.get(name, f"the version of {name}") for name in values["fields"])
            return f"the other runs differ in {listed(parts)}"
        case Code.OTHER_VERSION:
            return "the other runs have another version of the prompts or the scoring"
        case Code.REJECTED:
            return f"the server rejected the setting {values['name']}, so it was not used"
    return note


def _where_answers_end(until: str | list[object] | None) -> str:
    stops = [until] if isinstance(until, str) else until or []
    named = [_STOPS.get(stop, f'"{stop}"') for stop in map(str, stops)]
    if not named:
        return "no text was set to end an answer"
    return f"each answer was ended at {' or '.join(named)}"
