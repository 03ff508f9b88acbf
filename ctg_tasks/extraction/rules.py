"""Sentences that state the rule. One names the words that the rule wants, and so would keep it."""

import re
from functools import lru_cache

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.mentions import atoms
from ctg_tasks.extraction.talk import SMALL_TALK
from ctg_tasks.text.characters import fold
from ctg_tasks.text.patterns import CARDINAL, NUMBER, ORDINAL, any_of, word_set
from ctg_tasks.text.words import has_word

_PROMPT_BREAK = re.compile(r"(?<=[.:])\s+")
_TERM = re.compile(r"\b(?:sentence|word|story|paragraph|rule)s?\b")
_SHORTEST_INSTRUCTION, _LONGEST_STATEMENT = 5, 200
_UNIT = "(?:sentence|paragraph)"
_PLACE = re.compile(
    rf"\b(?:{ORDINAL}|this|last|final|each|every) {_UNIT}\b|\b{_UNIT} (?:number )?{CARDINAL}\b"
)
_COUNT = re.compile(r"\b(?:\d+|[a-z]+(?:teen|ty)|eleven|twelve|" + CARDINAL + r") words\b")
_DEMAND = re.compile(
    r"\b(?:must|should|contains?|includes?|uses|appears?|occurs?|precedes?|follows?"
    r"|comes? (?:before|after|first)|(?:is|are) (?:used|included|mentioned|placed)"
    r"|is the \w+ word)\b"
)
_TELLS = re.compile(r"""(?<!["'])\b(?:i|we|he|she|they|my|our|his|her|was|were|had|said|says)\b""")
_OF_RULES = word_set(
    """exactly appear appears occur occurs precede precedes follow follows included mentioned placed
    paragraph paragraphs last every number long constraint rule"""
)


def without_rules(lines: list[Line], request: Request) -> list[Line]:
    if request.one_sentence or not _TERM.search(request.prompt):
        return lines
    kept = [_without_rules(line, request) for line in lines]
    return lines if kept == lines else [line for line in kept if has_word(line.text)]


def _without_rules(line: Line, request: Request) -> Line:
    text = line.text
    if not (_TERM.search(lowered := text.lower()) or _DEMAND.search(lowered)):
        return line
    return line.without(
        (start, end + 1)
        for start, end in line.sentences()
        if _states_a_rule(text[start:end], request, is_speech=text.count('"', 0, start) % 2 > 0)
    )


def _states_a_rule(sentence: str, request: Request, is_speech: bool) -> bool:
    """It is the prompt's own, or has two signs more than it has words of a story."""
    if len(sentence) > _LONGEST_STATEMENT:
        return False
    if tuple(atoms(sentence)) in instructions(request.prompt):
        return True
    text = fold(sentence)
    keyword = any_of(*(re.escape(fold(word)) for word in request.keywords or ["\0"]))
    mentions = re.search(rf"""\bwords? ["']?{keyword}\b|(?<!\w)["']{keyword}[,.]?["']""", text)
    counts, place = _COUNT.search(text), _PLACE.search(text)
    is_to_the_point = mentions or (place and (counts or re.search(rf"\b{keyword}\b", text)))
    plain = re.sub(rf"\b{keyword}\b", "", _COUNT.sub("", text))
    if is_speech or not is_to_the_point or _TELLS.search(plain):
        return False
    own = {*atoms(NUMBER.sub("", plain))} - SMALL_TALK - _OF_RULES - {*atoms(request.prompt)}
    return sum(map(bool, (mentions, counts, place, _DEMAND.search(plain)))) >= 2 + len(own)


@lru_cache(maxsize=1024)
def instructions(prompt: str) -> list[tuple[str, ...]]:
    """Not a sentence that the prompt gives the story, which narrates or has no writer's terms."""
    sentences = _PROMPT_BREAK.split(prompt)
    said = (
        tuple(atoms(part))
        for part in sentences * (len(sentences) > 2)
        if _TERM.search(part) and not _TELLS.search(fold(part))
    )
    return [words for words in said if len(words) >= _SHORTEST_INSTRUCTION]
