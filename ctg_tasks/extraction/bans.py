"""The text that a ban covers in `check`'s default reading: the answer, and the talk around it.

A reader sees a greeting, a heading or a note too. But 'I avoided the word "cat"' only mentions it.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from ctg_tasks.extraction.lines import Line
from ctg_tasks.extraction.response import Change, Text
from ctg_tasks.extraction.talk import WORK
from ctg_tasks.text.patterns import any_of

# Other steps remove what is no part of the final text, such as drafts, or is all about the task.
_STEPS_THAT_REMOVE_TALK = ("refusal", "aside", "quotation", "lead-in", "note", "title", "extra")
_ABOUT_THE_RULES = any_of(
    r"\b(?:the|any|th[eo]se|forbidden|banned) (?:key ?)?words?\b|\b(?:word count|constraints?)\b",
    r"\b(?:avoid(?:ed|s|ing)|omit(?:ted|s|ting)|without (?:using|mentioning|saying))\b",
    r"\bas (?:you )?(?:asked|requested)\b|\bI (?:\w+ ){1,4}(?:instead|in place) of\b",
    r"""\b(?:did|does|ha[sv]e?|was|were|is|are)(?: not|n't) (?:use|mention|contain|appear)""",
    r"""(?<!\w)["'][\w -]{1,30}[,.]?["'](?!\w)(?=.*\w)|\w ["'][\w-]{1,30}[,.]?["']|[✓✔✅✗❌]""",
)
_ABOUT_THE_ANSWER = any_of(
    rf"\b(?:this|these|my|above|here(?:'s| is| are))(?: \S+){{0,3}} {WORK}\b",
    r"\b(?:the|your)(?: \S+)? (?:story|tale|poem|sentence|paragraph|text)s?\b",
    _ABOUT_THE_RULES,
)
_CLAUSE = re.compile(r"[^,;]+")


def covered_by_bans(text: Text) -> Text:
    """The text in which to look for a banned word. Unless the request widens bans, the answer."""
    trace = text.trace
    if not trace.request.bans_cover_talk or trace.source is None:
        return text
    changes = (change for change in trace.changes if change.step in _STEPS_THAT_REMOVE_TALK)
    talk = [line for change in changes for line in _not_about_the_answer(change)]
    if not talk:
        return text
    lines = sorted([*trace.changes[-1].after, *talk], key=lambda line: line.origins[0])
    return Text.of_lines(text.raw, lines, text.parser, trace.source, trace)


def _not_about_the_answer(change: Change) -> Iterator[Line]:
    """Each sentence that a step removed, up to its first clause that talks about the answer."""
    about = _ABOUT_THE_RULES if change.step == "title" else _ABOUT_THE_ANSWER  # "The Cat's Tale"
    is_about_it = False
    for line in _removed_parts(change):
        if is_about_it and (line.is_item or line.text.startswith("|")):
            continue  # it is a list or a table below a line such as "Words avoided:"
        for start, end in line.sentences():
            clauses = _CLAUSE.finditer(line.text, start, end)
            cut = next((c.start() for c in clauses if re.search(about, c[0], re.I)), end)
            is_about_it = cut < end
            if (part := line.part(start, cut)).text:
                yield part


def _removed_parts(change: Change) -> Iterator[Line]:
    kept = set[int]().union(*(line.origins for line in change.after))
    for line in change.before:
        start = 0
        for is_kept, run in groupby(line.origins, key=kept.__contains__):
            end = start + len(list(run))
            if not is_kept:
                yield line.part(start, end)
            start = end
