"""How a line or a text ends: finished, only wrapped, at a token limit, or in a loop."""

import re
from itertools import pairwise

from ctg_tasks.text.patterns import word_set
from ctg_tasks.text.sentence_cues import SENTENCE_STARTERS

_FINISHED = re.compile(r"""[.!?。।؟][\W_]{0,12}$|[—"]$|--$""")
_CANNOT_END_A_SENTENCE = word_set(
    "a an the of and or but to with from at into my his their its our your whose than"
)
_ENDS_WITH_A_TITLE = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof)\.$")
_LIST_NUMBER = re.compile(r"\d{1,3}[.)]")
# Lines of verse are rarely this long, and wrapped prose rarely shorter.
_WRAP_WIDTH = 60
SPEAKER = re.compile(r"[\w .()']{1,30}: ")  # at the start of a line of a script


def is_wrapped(line: str, following: str) -> bool:
    """Whether the break between two adjacent lines plainly falls inside a sentence."""
    if not line or not following:
        return False
    if is_finished(line):
        return _ENDS_WITH_A_TITLE.search(line[-6:]) is not None
    if following[0].islower():
        return not SPEAKER.match(following)
    # Before a capital it takes more, since verse and titles also stop without punctuation.
    if not following[0].isalnum() or _LIST_NUMBER.match(following) or " " not in line:
        return False
    last_word = line.rpartition(" ")[2]
    if last_word in _CANNOT_END_A_SENTENCE:
        return True
    next_word = following.partition(" ")[0].rstrip(",")
    is_name = next_word == "I" or next_word.lower() not in SENTENCE_STARTERS
    is_prose = len(line) >= _WRAP_WIDTH and last_word.isalpha() and last_word.islower()
    return is_prose and is_name and not SPEAKER.match(following)


def is_finished(text: str) -> bool:
    """Whether a text ends with closing punctuation."""
    return _FINISHED.search(text, max(0, len(text) - 14)) is not None  # no match is longer


def unwrap(text: str) -> str:
    """A text of the same length, with a space for each line break that only wraps."""
    lines = text.split("\n")
    breaks = (
        " " if is_wrapped(line.strip(), following.strip()) else "\n"
        for line, following in pairwise(lines)
    )
    return "".join(line + gap for line, gap in zip(lines, breaks, strict=False)) + lines[-1]


# A token is about four characters, and hardly under two even in a loop.
_MIN_CHARACTERS_PER_TOKEN = 2
_ASSUMED_TOKEN_LIMIT = 64
_SIGN_OFF = re.compile(r"[)\]}>*_`'’”…\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]$|#\w+$|-{3}$")
_MAX_SIGNATURE_WORDS = 4
_ENDING_LENGTH = 60


def ends_in_a_loop(response: str) -> bool:
    """Whether the last characters of a response occur in it at least four times."""
    return len(response) > 3 * _ENDING_LENGTH and response.count(response[-_ENDING_LENGTH:]) > 3


def looks_cut_off(response: str, limit: int | None) -> bool:
    """An estimate of whether the token limit ended a response."""
    text = response.rstrip()
    is_long = len(response) >= _MIN_CHARACTERS_PER_TOKEN * (limit or _ASSUMED_TOKEN_LIMIT)
    if is_long and ends_in_a_loop(response):
        return True
    if not text or is_finished(text) or _SIGN_OFF.search(text, max(0, len(text) - 40)):
        return False
    before, _, last_line = text.rpartition("\n")
    last_word = last_line.rpartition(" ")[2]
    if last_line.endswith((",", ";", ":", "(")) or last_word in _CANNOT_END_A_SENTENCE:
        return True
    is_signature = last_line.count(" ") < _MAX_SIGNATURE_WORDS and before.rstrip().endswith(",")
    is_a_count = ": " in last_line and last_line[-1].isdigit()  # "Word count: 8"
    if is_signature or is_a_count:  # a signature is a name below "Yours,"
        return False
    # Some models never punctuate, so a first sentence must be long enough to have met the limit.
    has_punctuated = ". " in text or ".\n" in text
    return has_punctuated or is_long
