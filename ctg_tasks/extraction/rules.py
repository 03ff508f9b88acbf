"""Sentences that state the rule, such as 'The word "cat" must come first.'

Such a sentence holds the very words that the rule asks for, so it would earn the score.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from ctg_tasks.extraction.lines import Line, Request, without_spans
from ctg_tasks.extraction.mentions import atoms
from ctg_tasks.extraction.talk import SMALL_TALK, count_true
from ctg_tasks.text.characters import fold
from ctg_tasks.text.matching import Span
from ctg_tasks.text.patterns import CARDINAL, NUMBER, ORDINAL, any_of, word_set

_PROMPT_BREAK = re.compile(r"(?<=[.:])\s+")
_WRITERS_TERM = re.compile(r"\b(?:sentence|word|story|paragraph|rule)s?\b")
_MIN_INSTRUCTION_WORDS, _MAX_STATEMENT_LENGTH = 5, 200
_UNIT = "(?:sentence|paragraph)"
_POSITION = re.compile(
    rf"\b(?:{ORDINAL}|this|last|final|each|every) {_UNIT}\b|\b{_UNIT} (?:number )?{CARDINAL}\b"
)
_WORD_COUNT = re.compile(r"\b(?:\d+|[a-z]+(?:teen|ty)|eleven|twelve|" + CARDINAL + r") words\b")
_DEMAND = re.compile(
    r"\b(?:must|should|contains?|includes?|uses|appears?|occurs?|precedes?|follows?"
    r"|comes? (?:before|after|first)|(?:is|are) (?:used|included|mentioned|placed)"
    r"|is the \w+ word)\b"
)
_NARRATION = re.compile(
    r"""(?<!["'])\b(?:i|we|he|she|they|my|our|his|her|was|were|had|said|says)\b"""
)
_WORDS_OF_RULES = word_set(
    """exactly appear appears occur occurs precede precedes follow follows included mentioned placed
    paragraph paragraphs last every number long constraint rule"""
)


def without_rules(lines: list[Line], request: Request) -> list[Line]:
    if request.one_sentence or not _WRITERS_TERM.search(request.prompt):
        return lines
    return without_spans(lines, lambda line: _statements_in(line, request))


def _statements_in(line: Line, request: Request) -> Iterator[Span]:
    """The span of each sentence that states a rule, with the space after it."""
    text, lowered = line.text, line.text.lower()
    if _WRITERS_TERM.search(lowered) or _DEMAND.search(lowered):
        for start, end in line.sentences():
            is_speech = text.count('"', 0, start) % 2 == 1  # a quotation is still open
            if _states_a_rule(text[start:end], request, is_speech):
                yield start, end + 1


def _states_a_rule(sentence: str, request: Request, is_speech: bool) -> bool:
    """Whether a sentence repeats an instruction of the prompt, or rewords the rule.

    'Sentence two must contain "cat"' rewords it. That takes two signs (a mention, a count, a
    position or a demand), and one more for each word that could be a story's.
    """
    if len(sentence) > _MAX_STATEMENT_LENGTH:
        return False
    if tuple(atoms(sentence)) in instructions_in(request.prompt):
        return True
    text = fold(sentence)
    # With no keywords, "\0" makes a pattern that matches no text.
    keyword = any_of(*(re.escape(fold(word)) for word in request.keywords or ["\0"]))
    mention = re.search(rf"""\bwords? ["']?{keyword}\b|(?<!\w)["']{keyword}[,.]?["']""", text)
    count, position = _WORD_COUNT.search(text), _POSITION.search(text)
    is_about_the_rule = mention or (position and (count or re.search(rf"\b{keyword}\b", text)))
    rest = re.sub(rf"\b{keyword}\b", "", _WORD_COUNT.sub("", text))
    if is_speech or not is_about_the_rule or _NARRATION.search(rest):
        return False
    words = set(atoms(NUMBER.sub("", rest)))
    story_words = words.difference(SMALL_TALK, _WORDS_OF_RULES, atoms(request.prompt))
    return count_true(mention, count, position, _DEMAND.search(rest)) >= 2 + len(story_words)


@lru_cache(maxsize=1024)
def instructions_in(prompt: str) -> list[tuple[str, ...]]:
    """The words of each instruction in a prompt of three sentences or more.

    A sentence that narrates, or has no writer's term, may be a line that the story should use.
    """
    sentences = _PROMPT_BREAK.split(prompt)
    if len(sentences) < 3:
        return []
    instructions = (
        tuple(atoms(sentence))
        for sentence in sentences
        if _WRITERS_TERM.search(sentence) and not _NARRATION.search(fold(sentence))
    )
    return [words for words in instructions if len(words) >= _MIN_INSTRUCTION_WORDS]
