"""What a model says before its answer, recognised one lower-case sentence at a time.

Stories use the same words, so most patterns also ask for talk of the task itself.
"""

import re

from ctg_tasks.extraction.phrases import (
    COMPOSE,
    GIVEN_WORDS,
    ORDINAL,
    PIECE,
    QUOTED_WORD,
    USES,
    WORD_LIST,
    mentions_the_task,
)
from ctg_tasks.text.patterns import any_of

_YES = any_of(
    "sure(?: thing)?|certainly|of course|absolutely|no problem|got it|understood|gladly",
    "okay|ok|alright",
)
_LINK = any_of(_YES, "great|yes|hello|hi|so|well|now|however|but|instead|that said|anyway|and")
_OPENER = rf"(?:{_LINK}[,!.:]* (?:[-–—] )?){{0,2}}"
_HAPPY = r"(?:(?:i'd|i would|i'll|i will) be |i'm |i am )?(?:more than )?(?:happy|glad|delighted)"
_ADJECTIVES = r"(?:[\w'-]+,? ){0,4}"

_ASSENT = re.compile(
    any_of(
        _YES,
        rf"{_OPENER}{_HAPPY} to (?:help|assist)(?: you)?(?: with (?:that|this|your \w+))?",
        rf"{_YES}[,!] i can (?:\w+ly )?(?:do|help(?: you)?(?: with)?)(?: that| this)?",
        rf"{_OPENER}(?:{_HAPPY} to|let me) {COMPOSE} (?:that|one|an? (?:\w+ )?{PIECE}) for you",
        rf"{_OPENER}here (?:you go|you are|it is|goes)",
        r"(?:what an? |that's an? )?(?:great|fun|interesting|good) (?:question|challenge|prompt)",
        r"thank(?:s| you) for (?:the|your) (?:\w+ )?(?:question|prompt|request|challenge)",
    )
    + r"[,!.:]*(?: ?[^\w\s]){0,3}$"
)
_PRESENTS = re.compile(
    any_of(_OPENER, r"[^\"]{1,200}?[,;] (?:but |so |and )?")
    + r"(?:here(?:'s| is| are| you go| goes)|below (?:is|are)|the following is)\b"
)
_NARRATOR = re.compile(r" (?:the (?:thing|deal|truth|problem|catch)|what|how|where|why)\b")
_NAMES_A_PIECE = re.compile(
    rf".{{0,80}}?\b(?:{PIECE}|one|try|option|possibility|suggestion|came up with|wrote)\b|$"
)
_SURELY_A_PIECE = re.compile(
    any_of(
        rf" {_ADJECTIVES}sentences?\b",
        rf" (?:an?|one|your|another) {_ADJECTIVES}{PIECE}"
        + any_of(r"[.!]*$| for you", rf" (?:that|which) {USES}\b", " using| containing| based on"),
        r" my (?:\w+ )?(?:attempt|try)\b",
    )
)
_LIKELY_A_PIECE = re.compile(rf" (?:an?|one|your|another) {_ADJECTIVES}{PIECE}\b")
_ANNOUNCES = re.compile(
    _OPENER
    + any_of(
        "i(?:'ll| will| can| could|'ve| have|'m going to)|let me|let's|allow me to",
        f"{_HAPPY} to",
    )
    + rf" (?:\w+ ){{0,4}}?(?:{COMPOSE}|written|created|crafted|generated|try|offer|suggest|use)\b"
    + rf".{{0,60}}?\b(?:{PIECE}|words|keywords|concepts)\b"
)
_ONE_SENTENCE = re.compile(
    _OPENER
    + any_of(
        r"(?:(?:an?|one|the|my|this|another|your) (?:[\w'-]+,? ){0,2})?sentences?\b"
        r"(?: (?:that|which|using|with|containing|including|about|could|would|might|is|\d)|$)",
        r"(?:(?:how|what) about|try|consider) (?:this|the following)(?: one| sentence| story)?$",
        r"(?:the|my) answer (?:is|would be)$|i (?:came up with|wrote) (?:this|the following)\b",
        r"(?:you|one|we) (?:could|can|might) (?:say|write)$|for (?:example|instance)$|how about$",
    )
)
_INSTRUCTION = re.compile(
    r"(?:(?:q|question|task|prompt|input|exercise)(?: \d+)?: )?(?:please |now,? )?"
    rf"(?:{COMPOSE}|use)\b.{{0,80}}?\b(?:sentence|story)\b"
)
_TASK_STATEMENT = re.compile(
    any_of(
        r"(?:the |given )?(?:key ?words?|concepts?|constraints?)(?: used| included)? ?:",
        rf"(?:the |given )?(?:words|keywords|concepts)(?: are:?| ?:) {WORD_LIST}",
        r"the dependency relation between [\"']",
        rf"(?:the|your|each) (?:{ORDINAL} )?(?:story|sentence|answer|response)(?: of the story)? "
        r"(?:must|should) (?:\w+ ){0,2}(?:have|contain|include|use)\b",
        rf"the word {QUOTED_WORD} (?:must|should) (?:come|appear|be (?:in|used))\b",
        r"(?:please )?(?:repeat(?: the)? request|request|prompt|instructions?):$",
    )
)
_SMALL_TALK = re.compile(
    any_of(
        r"(?:i apologi[sz]e|(?:i'm )?sorry) for (?:the|any) (?:confusion|mistake)(?: \w+)?[.!]",
        rf"as an ai language model, i\b.{{0,60}}?{PIECE}",
        rf"(?:i'm sorry, (?:but )?)?(?:these words|(?:the |these )?{GIVEN_WORDS}) "
        r"(?:are (?:\w+ ){1,2}to|can be) (?:combine|use)d?\b",
        rf"the (?:words|keywords|concepts) {WORD_LIST}.{{0,80}}? can be (?:used|combined)\b",
    )
)
_OFFERED = re.compile(r"\b(?:sentences?|story|paragraph|attempt|try|one|version|example|goes)\b")
_CHAT = re.compile(r"\b(?:words|keywords|concepts|sentence|challenge|combination)\b")

# A lone sentence that matches none of these is left alone by this module.
TRIGGERS = (_ASSENT, _PRESENTS, _ANNOUNCES, _SMALL_TALK, _INSTRUCTION, _TASK_STATEMENT)


def assents(sentence: str) -> bool:
    """Whether a sentence only agrees to help: "Sure!", "Happy to help."."""
    return _ASSENT.match(sentence) is not None


def presents(sentence: str) -> bool:
    """Whether a sentence says "here is" something, other than as a narrator does."""
    found = _PRESENTS.match(sentence)
    return found is not None and not _NARRATOR.match(sentence, found.end())


def introduces(lead: str) -> bool:
    """Whether the words before a colon or a quotation hand over to the answer."""
    if found := _PRESENTS.match(lead):
        is_piece = _NAMES_A_PIECE.match(lead, found.end()) and "the story of" not in lead
        return bool(is_piece) or mentions_the_task(lead)
    if assents(lead) or _ANNOUNCES.match(lead) or _ONE_SENTENCE.match(lead):
        return True
    # 'She knew the word "love": ...' mentions a word too, but no sentence or keyword.
    is_about_text = any(
        noun in lead for noun in ("sentence", "story", "keyword", "concept", "words")
    )
    is_about_text = is_about_text or lead.startswith(("using ", "with ", "given ", "based on "))
    return is_about_text and not lead.startswith('"') and mentions_the_task(lead)


def offers_an_answer(lead: str) -> bool:
    """Whether the words before a colon plainly present a sentence or a story."""
    is_addressed = _PRESENTS.match(lead) or _ANNOUNCES.match(lead) or _ONE_SENTENCE.match(lead)
    return bool(is_addressed) and _OFFERED.search(lead) is not None


def is_preamble(sentence: str, *, likely: bool = False) -> bool:
    """Whether a sentence at the top is addressed to the user. Its place may make that `likely`."""
    if assents(sentence) or _SMALL_TALK.match(sentence) or restates_the_task(sentence):
        return True
    if found := _PRESENTS.match(sentence):
        likely = likely or re.match(_YES, sentence) is not None
        is_piece = _SURELY_A_PIECE.match(sentence, found.end()) or (
            likely and _LIKELY_A_PIECE.match(sentence, found.end())
        )
        return bool(is_piece) or mentions_the_task(sentence)
    if _ANNOUNCES.match(sentence):
        return mentions_the_task(sentence) or re.match(_YES + "[,!]", sentence) is not None
    return False


def restates_the_task(sentence: str) -> bool:
    """Whether a sentence is an instruction or a list of keywords, as a prompt has."""
    if _INSTRUCTION.match(sentence):  # "Write a story about your day" may be the answer
        return mentions_the_task(sentence) or " following " in sentence or ":" in sentence
    return _TASK_STATEMENT.match(sentence) is not None


def may_be_chat(line: str) -> bool:
    """Whether a line speaks of words or sentences at all."""
    return _CHAT.search(line) is not None
