"""How a text ends: by itself, at a token limit, or in a loop."""

import re

from ctg_tasks.text.wrapping import is_finished, stops_mid_clause

# A token is about four characters, and hardly under two even in a loop.
_FEWEST_CHARACTERS_A_TOKEN = 2
_ASSUMED_LIMIT = 64
_SIGN_OFF = re.compile(r"[)\]}>*_`'’”…\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]$|#\w+$|-{3}$")
_LONGEST_SIGNATURE = 4
_ENDING = 60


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
