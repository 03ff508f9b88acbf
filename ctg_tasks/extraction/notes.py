"""What a model says after its answer, recognised one lower-case sentence at a time."""

import re

from ctg_tasks.extraction.phrases import (
    CARDINAL,
    GIVEN_WORDS,
    ORDINAL,
    PIECE,
    QUOTED_WORD,
    USES,
    mentions_the_task,
)
from ctg_tasks.text.patterns import any_of

_LEAD = r"[(\[]?(?:(?:please )?note(?: that|,|:)? |(?:as you can see|as requested|here|so),? )?"
_THIS_PIECE = any_of(
    rf"(?:this|the|the above|my|each) (?:short |revised |{ORDINAL} )?{PIECE}"
    r"(?: above| (?:of|in) (?:the|this) story)?",
    rf"sentence {CARDINAL}",
)
_DOES = r"(?:\w+ly |also |now |does not |doesn't |did not |didn't )?"
_THE_WORDS = any_of(
    rf"(?:the |all (?:of )?(?:the )?|both )(?:{CARDINAL} |given |required |specified )?"
    r"(?:key ?words?|words?|concepts?|constraints?)\b",
    QUOTED_WORD,
)
_ARE_USED = any_of(
    r"(?:is|are|was|were|has been|have been) (?:all |not |\w+ly )?"
    r"(?:used|included|incorporated|met|satisfied|present|in (?:the \w+ )?order)\b",
    r"(?:is|appears?|occurs?|placed) (?:\w+ )?in "
    rf"(?:the {ORDINAL} sentence|sentence \w|(?:\w+ ){{0,2}}order)",
    rf"(?:comes?|appears?|occurs?|placed) (?:before|after) (?:the word )?{QUOTED_WORD}",
)

# These are remarks whatever else they say.
_REMARK = re.compile(
    _LEAD
    + any_of(
        r"in (?:this|the above) sentence\b",
        rf"note that {QUOTED_WORD}|let me count the words",
        r"i (?:could not|couldn't|was unable to) (?:fit|include|use) the (?:key)?word",
        rf"{_THIS_PIECE} {_DOES}{USES} \w+, \w+, \w+,? (?:and )?\w+ in (?:\w+ ){{0,2}}order",
        rf"(?:this|the above) sentence {_DOES}(?:{USES}|describes|conveys|shows|captures|means)\b",
        rf"(?:{_THIS_PIECE}|this|it) {_DOES}{USES} (?:all (?:of )?)?(?:the|these|your) "
        r"(?:\w+ )?(?:words|concepts|requirements?|criteria)(?:[.!)]| in (?:the \w+ )?order)",
        rf"{_THIS_PIECE} {_DOES}{USES} (?:{QUOTED_WORD}|exactly [\w-]+ words)",
        rf"{_THE_WORDS}.{{0,120}}? {_ARE_USED}(?! (?:by|to|for|on|against)\b)",
    )
)
# These are remarks if they go on to mention the task.
_REMARK_OPENING = re.compile(
    _LEAD
    + any_of(
        rf"{_THIS_PIECE}(?: \".{{1,300}}\")? {_DOES}(?:{USES}|is|was written)\b",
        rf"in {_THIS_PIECE},",
        rf"(?:this|it) {_DOES}(?:uses|includes|incorporates|meets|satisfies|fulfill?s)\b",
        r"i(?:'ve| have)? (?:\w+ly |also )?"
        + any_of("used|included|incorporated|placed|ensured|made sure|tried|could not|couldn't")
        + rf"\b(?=.{{0,80}}?\b(?:{GIVEN_WORDS}|sentence|order|as requested))",
    )
)
_CLAIM = re.compile(
    rf"{_LEAD}(?:{_THIS_PIECE}|this|it|i|i've|i have) {_DOES}(?:{USES}|used|included) "
    r"([^,]{1,40},.{1,200}?)(?: in (?:\w+ ){0,2}order)?\W*$"
)
_OFFER = re.compile(
    r"[(\[]?"
    + any_of(
        r"(?:i )?hope (?:this|that|it) (?:\w+ )?(?:helps|meets|is what|works for|satisfies|fits)",
        r"(?:i )?hope you (?:enjoy(?:ed)?|liked?) "
        rf"(?:it[.!]|this[.!]|(?:this|the|my) (?:\w+ )?{PIECE})",
        r"(?:please |just )?let me know (?:if|whether) "
        r"(?:you(?:'d| would)? (?:like|need|want|have any)|there"
        r"(?:'s| is) anything|this|that|i can)",
        r"(?:please )?feel free to (?:ask|let me know|adjust|modify|request|provide)",
        r"(?:would you like|do you want) "
        rf"(?:me to|any changes|(?:another|more|a \w+) (?:\w+ )?(?:{PIECE}|examples|variations?))",
        r"is there anything else",
        r"if you(?:'d| would)? (?:like|need|want|have) .{0,100}?(?:let me know|feel free to)",
        r"want me to (?:write|try|make|continue|give|generate)",
    )
)
_NOTE_LABEL = re.compile(
    r"[(\[]?"
    + any_of(
        r"(?:please |author's |final |side )?notes?|n\.?b\.?|disclaimer|word count",
        r"explanation|analysis|breakdown|reasoning|justification|verification",
        r"dependency (?:relations?|parse|analysis)|"
        r"(?:key ?words?|concepts|words) (?:used|included)",
    )
    + "(?: ?:|$)"
)
_COMMENTARY = re.compile(
    r"[(\[]?"
    + any_of(
        rf"in (?:this|the above) (?:\w+ )?{PIECE},",
        rf"(?:this|the above) (?:\w+ )?{PIECE} (?:\w+ly )?"
        + any_of(USES, "highlights|explores|captures|illustrates|demonstrates|conveys|aims")
        + r"\b",
        r"please note\b|note that\b",
        r"(?:here's|here is|let's|let me) (?:\w+ ){0,2}"
        r"(?:breakdown|break (?:it|this) down|explanation)",
    )
)
_ANOTHER_ANSWER = re.compile(
    any_of(
        r"(?:or|alternatively)\W*$",
        r"(?:or,? |alternatively,? )?(?:here(?:'s| is) )?"
        r"(?:another|an alternative|a (?:second|different|revised)) "
        rf"(?:\w+ )?(?:{PIECE}|option)\b.{{0,100}}:$",
    )
)

# A lone sentence that matches none of these is left alone by this module.
TRIGGERS = (_REMARK, _REMARK_OPENING)


def is_remark(sentence: str) -> bool:
    """Whether a sentence says how the answer meets the task. It is never part of the answer."""
    if _REMARK.match(sentence):
        return True
    opening = _REMARK_OPENING.match(sentence)
    return opening is not None and mentions_the_task(sentence[opening.end() :])


def claimed_words(sentence: str) -> str:
    """The list in "It uses a, b and c", which is a note if those are the keywords."""
    claim = _CLAIM.match(sentence)
    return claim[1] if claim else ""


def is_offer(sentence: str) -> bool:
    """Whether a sentence signs off to the user."""
    return _OFFER.match(sentence) is not None


def is_labelled_note(sentence: str) -> bool:
    """Whether a sentence opens with a label such as "Note:" or "Explanation:"."""
    return _NOTE_LABEL.match(sentence) is not None


def is_commentary(sentence: str) -> bool:
    """Whether a sentence, if it opens a line after the answer, discusses that answer."""
    return _COMMENTARY.match(sentence) is not None


def opens_another_answer(line: str) -> bool:
    """Whether a line introduces an alternative to the answer above it."""
    return _ANOTHER_ANSWER.match(line) is not None
