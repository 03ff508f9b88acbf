"""The short cut for a response that is one ordinary sentence, as most are.

Its shape (letters, a little punctuation, one line) rules out all markup, labels and layout.
Every other rule that could touch it starts from one of the `TRIGGERS`, or from its opening words
being the prompt's or the keywords, or is `is_objection`.
Past those checks, a full reading would change nothing.
"""

import re
from collections.abc import Sequence

from ctg_tasks.extraction import deliberation, notes, preambles, refusal_patterns, titles
from ctg_tasks.extraction.objections import is_objection
from ctg_tasks.extraction.repeats import TELLING_LENGTH
from ctg_tasks.text.characters import fold

_SHAPE = re.compile(r"""[ \n]*(("?)[A-Z][A-Za-z ,;'-]{1,400}[.!]\2)[ \n]*""")
_TRIGGERS = tuple(
    pattern.match
    for module in (deliberation, notes, preambles, refusal_patterns, titles)
    for pattern in module.TRIGGERS
)
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else ord(" ") for code in range(256))


def plain_span(raw: str, prompt: str | None, keywords: Sequence[str]) -> tuple[int, int] | None:
    """Where the answer is if the response is a plain sentence; None if it needs a full reading."""
    shape = _SHAPE.fullmatch(raw)
    if shape is None:
        return None
    lowered = shape[1].lower()
    if "- " in lowered or "assistantfinal" in lowered:
        return None
    if is_objection(lowered, keywords):
        return None
    given = fold(f"{prompt or ''} {' '.join(keywords)} and")
    opening = lowered.encode().translate(_LETTERS_ONLY).decode().split(None, TELLING_LENGTH)
    for word in opening[:TELLING_LENGTH]:
        if word not in given:
            break
    else:
        return None
    for trigger in _TRIGGERS:
        if trigger(lowered):
            return None
    return shape.span(1)
