"""Sentence boundaries, by rules."""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise
from typing import NamedTuple

from ctg_tasks.text import lexicon
from ctg_tasks.text.patterns import word_set
from ctg_tasks.text.sentence_cues import (
    ABBREVIATIONS,
    AFTER_A_TIME,
    ALSO_ABBREVIATIONS,
    BEFORE_A_NUMBER,
    GERMAN_MONTHS,
    GERMAN_PREPOSITION,
    LETTERED,
    NAME_WITH_A_MARK,
    NEVER_FINAL,
    OPENING_WORDS,
    SENTENCE_STARTERS,
    TITLES,
)
from ctg_tasks.text.speech_tags import is_speech_tag, is_thought_tag
from ctg_tasks.text.words import LETTER_OR_DIGIT, LOST_SPACE, UNSPACED_LETTER


class Segment(NamedTuple):
    """A sentence or a paragraph, as offsets into the answer."""

    start: int
    end: int


_LINE = re.compile(r"[^\n]+")
_PARAGRAPH = re.compile(r"[^\n]+(?:\n *[^ \n][^\n]*)*")
# A possible sentence end: a run of marks, or a dash before a quote ("But I—"), then any closing
# quotes or brackets, and spaces. Starting with one class lets `re` skip to the next mark.
_STOP = re.compile(
    r"(?P<marks>[.!?。।؟—-]"
    r"""(?:(?<![—-])[.!?。।؟]*(?: \.(?![^\W_]))*|(?:(?<=—)|(?<=-)-)(?=")))"""
    r"""(?P<closers>["')\]*_」』]*)(?P<gap> *)"""
)
_NEXT_WORD = re.compile(r"""(?P<openers>[^\w\n]{0,12}?_*)(?P<word>[^\W_]{1,40})""")
_PREVIOUS_WORD = re.compile(r"(?<![^\W_])(?:[^\W_]+[.'])*[^\W_]+°?$")
_INITIALISM = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_OPENING_TIME = re.compile(r"\W{0,3}(?:At|By|Around|Before|After|From) [\d:. ]{1,8}[ap]\.m", re.I)
_EMOJI = re.compile(r"[\u2600-\u27bf\U0001f000-\U0001faff]")
_REST_OF_AN_ADDRESS = re.compile(r"[@(/_]|\.\w")
_DASH = re.compile(r"[—–]|--|(?<![^ ])- ")
# What precedes the last letter in "from A to K", "20°C" and "Q&A".
_BEFORE_A_SYMBOL = re.compile(r"(?:\b[A-Z],? (?:to|and|or|through|from) |\b[A-Z], |[°&+]|\w-)$")
_BEFORE_A_COMPLEMENT = word_set("is was in of with to at on just simply only")
_JOINS_CLAUSES = word_set(
    "and but or so that which who when while as because if whether until after before"
)
# Searches around a mark are bounded, or a long line of marks would take quadratic time.
_MAX_WORD, _MAX_ASIDE = 20, 200


def split_sentences(answer: str) -> list[Segment]:
    """Split an answer into sentences. Every line break ends one, so rejoin wrapped lines first."""
    sentences: list[Segment] = []
    for line in _LINE.finditer(answer):
        for start, end in line_sentences(line[0]):
            sentences.append(Segment(line.start() + start, line.start() + end))
    return sentences


def split_paragraphs(answer: str) -> list[Segment]:
    """Split an answer at blank lines, and keep the paragraphs that hold a word."""
    return [
        Segment(*_without_spaces(answer, *match.span()))
        for match in _PARAGRAPH.finditer(answer)
        if LETTER_OR_DIGIT.search(match[0])
    ]


def line_sentences(line: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the sentences of one line. Each has a letter or a digit."""
    start, first_letter = 0, LETTER_OR_DIGIT.search(line)
    if first_letter is None:
        return
    for stop in _STOP.finditer(line):
        if first_letter.start() < stop.start() and _ends_sentence(line, start, stop):
            first_letter = LETTER_OR_DIGIT.search(line, stop.end())
            if first_letter is None:
                break
            yield _without_spaces(line, start, stop.end())
            start = stop.end()
    yield _without_spaces(line, start, len(line))


def _without_spaces(text: str, start: int, end: int) -> tuple[int, int]:
    """Narrow a span so that it has no white space at either end."""
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def _ends_sentence(line: str, start: int, stop: re.Match[str]) -> bool:
    """Whether `stop`, a match of `_STOP`, ends the sentence that begins at `start`."""
    marks, closers, gap = stop.groups()
    if "。" in marks:
        return True
    following = _NEXT_WORD.match(line, stop.end())
    if following is None:
        return bool(gap)
    openers, word = following.groups()
    previous = _word_before(line, start, stop.start())
    if marks[0] in "?!" and not closers and UNSPACED_LETTER.match(word):
        return True
    if not gap:
        return _ends_without_a_space(line, stop, previous, following)
    if openers.startswith((",", ";", ":", "& ")):  # "etc., and"
        return False
    if marks[0] in "?!" and _DASH.match(openers) and _closes_an_aside(line, start, stop, word):
        return False
    if ".." in marks or ". ." in marks:
        return _ellipsis_ends(line, stop, word)
    is_closed = bool(closers.strip("*_"))  # by a quote or a bracket, and not only by markdown
    if marks == "." and not is_closed:
        ends = _ends_after_abbreviation(line, start, stop, previous, following)
        if ends is not None:
            return ends
    if word[0].islower():
        return not closers and _ends_before_lower_case(line, start, stop, previous, word)
    if marks[0] in "?!" and not is_closed:
        return not (_is_inside_a_name(line, start, stop, word) or is_thought_tag(line, stop.end()))
    if ")" in closers and "(" in line[max(start + 1, stop.start() - _MAX_ASIDE) : stop.start()]:
        return marks == "." or word.lower() in SENTENCE_STARTERS  # "She won (really!) Tom's cup."
    return marks == "." or not is_speech_tag(line, stop.end())  # '"Run!" Tom said.' goes on


def _word_before(line: str, start: int, end: int) -> str:
    """Return the word that ends at `end`, with any inner full stops ("a.m"), or else ""."""
    run = line[max(start, end - _MAX_WORD) : end].rpartition(" ")[2]
    found = _PREVIOUS_WORD.search(run)
    return found[0] if found else ""


def _ends_before_lower_case(
    line: str, start: int, stop: re.Match[str], previous: str, word: str
) -> bool:
    """Whether a sentence ends before a lower-case `word`, as in text typed without capitals."""
    if stop["marks"] != ".":  # "Yahoo! in the news" and "Why me? she thought" go on
        return not (previous[:1].isupper() or is_thought_tag(line, stop.end()))
    if word in OPENING_WORDS or not line[start].isupper():
        return True
    # This writer uses capitals, so a word that the dictionary lacks is an abbreviation: "3 doz.".
    previous = previous.lower()
    is_known = previous in SENTENCE_STARTERS or bool(lexicon.lemmas(previous))
    return previous not in ALSO_ABBREVIATIONS and (is_known or not previous.isalpha())


def _is_inside_a_name(line: str, start: int, stop: re.Match[str], word: str) -> bool:
    """Whether the mark is part of a name, as in "the Yahoo! News story".

    At a sentence's start, a bare "Yahoo!" is more likely a shout.
    """
    name = NAME_WITH_A_MARK.search(line, max(start, stop.start() - _MAX_WORD), stop.end() + 20)
    if name is None or not name.start() < stop.start() < name.end():
        return False
    name_goes_on = name.end() > stop.end()
    is_mid_sentence = LETTER_OR_DIGIT.search(line, start, name.start()) is not None
    return name_goes_on or (is_mid_sentence and word.lower() not in SENTENCE_STARTERS)


def _closes_an_aside(line: str, start: int, stop: re.Match[str], word: str) -> bool:
    """Whether the dash after a mark closes an aside: "That night — was it Monday? — Mia left"."""
    dashes_before = _DASH.findall(line, max(start, stop.start() - _MAX_ASIDE), stop.start())
    is_dialogue = _DASH.match(line, start) is not None
    return word[0].islower() or (len(dashes_before) % 2 == 1 and not is_dialogue)


def _ends_without_a_space(
    line: str, stop: re.Match[str], previous: str, following: re.Match[str]
) -> bool:
    """Whether a mark with no space after it ends a sentence: "home.Then", "fun!🎉 We"."""
    openers, word = following.groups()
    if not LOST_SPACE.match(line, stop.end("marks") - 1):
        return _EMOJI.match(openers) is not None and " " in openers and word[0].isupper()
    if stop["closers"] and stop["marks"] != "." and is_speech_tag(line, stop.end()):
        return False
    if previous.lower() in TITLES | ABBREVIATIONS or not previous.isalpha():
        return word.lower() in OPENING_WORDS
    # A name in code or an address goes on: "java.Lang.Math", "ann.Lee@example.com".
    return not _REST_OF_AN_ADDRESS.match(line, following.end())


def _ellipsis_ends(line: str, stop: re.Match[str], word: str) -> bool:
    """Whether an ellipsis before `word` ends the sentence, and is not only a pause within it."""
    if not word[0].isupper():
        return False
    if stop["closers"]:  # "[...]" marks an omission
        return stop["closers"][0] != "]" and not is_speech_tag(line, stop.end())
    if stop["marks"].replace(" ", "") != "...":  # a further mark ends it: "....", "...?"
        return True
    # "I" and names have a capital anywhere, so only a common word shows a new sentence.
    return word != "I" and word.lower() in SENTENCE_STARTERS


def _ends_after_abbreviation(
    line: str, start: int, stop: re.Match[str], previous: str, following: re.Match[str]
) -> bool | None:
    """Whether a full stop after an abbreviation ends a sentence; None after any other word."""
    openers, word = following.groups()
    lowered = previous.lower()
    initial_follows = len(word) == 1 and line.startswith(".", following.end())
    plainly_new = word[0].isupper() and (word.lower() in SENTENCE_STARTERS or '"' in openers)
    if lowered in NEVER_FINAL or (lowered in BEFORE_A_NUMBER and word[0].isdigit()):
        return False
    if lowered in TITLES and (previous[0].isupper() or lowered in ("mr", "mrs", "dr")):
        if lowered not in ("st", "dr"):  # these are also Street and Drive, which often come last
            plainly_new = word.istitle() and word.lower() in OPENING_WORDS
        return plainly_new and not initial_follows
    if previous.isdigit() and len(previous) < 3 and stop.start() - len(previous) == start:
        return False  # a list marker that was left in
    if previous.isdigit() and len(previous) < 3 and word in GERMAN_MONTHS:
        return not GERMAN_PREPOSITION.search(line, max(start, stop.start() - 10), stop.start())
    if lowered.lstrip("0123456789") in ("a.m", "p.m"):
        opens_sentence = _OPENING_TIME.fullmatch(line, start, stop.start())
        return word[0].isupper() and not opens_sentence and not AFTER_A_TIME.fullmatch(word)
    if len(previous) == 1 and previous.isalpha():  # an initial, or a plain letter
        before = line[max(start, stop.start() - 60) : stop.start() - 1]
        is_letter = word[0].isupper() and _is_a_plain_letter(before, previous, following)
        return (plainly_new or is_letter) and not initial_follows
    if lowered in ABBREVIATIONS or _INITIALISM.fullmatch(previous):
        return plainly_new or (lowered == "etc" and word[0].isupper())
    return None


def _is_a_plain_letter(before: str, letter: str, following: re.Match[str]) -> bool:
    """Whether a letter stands for itself, as in "vitamin C.", and is not a name's initial."""
    *others, last = ["", *before.split()]  # "" stands in if no word comes before
    if last.lower() in LETTERED or _BEFORE_A_SYMBOL.search(before):
        return True
    if last == "by" or not last.rstrip(".").isalpha():  # "by J. Stone" is a name
        return False
    if last.islower() and (letter == "I" or letter.islower()):  # "so did I.", "solve for x."
        return letter not in "vcp"  # versus, circa, page
    backwards = dropwhile(lambda word: "ADJ" in lexicon.lemmas(word), [last, *reversed(others)])
    if next(backwards).lower() in ("a", "an", "another"):  # "a big red F"
        return True
    next_word = following["word"].lower()
    next_lemmas = lexicon.lemmas(next_word)
    if not _has_a_verb_on_each_side([*others, last], following):
        return last.islower() and next_lemmas.keys() == {"ADV"}  # "just K. Nervously she read"
    if last.istitle() and last.rstrip(".").lower() not in TITLES:
        # "Malcolm X. Questions followed", but not "whether George W. Bush served".
        may_be_a_surname = not next_lemmas or next_word in next_lemmas.get("NOUN", ())
        return not may_be_a_surname and _JOINS_CLAUSES.isdisjoint(others[-2:])
    opens_a_clause = last in _JOINS_CLAUSES or lexicon.is_past(last)  # "and said J. Stone lied"
    return last in _BEFORE_A_COMPLEMENT or (bool(next_lemmas) and not opens_a_clause)


def _has_a_verb_on_each_side(words_before: list[str], following: re.Match[str]) -> bool:
    """Whether a clause stands on each side of the letter: "It was X. Questions followed"."""
    ahead = following.string[following.end() : following.end() + 40].split()[:2]
    if ahead and (ahead[0] in SENTENCE_STARTERS or not ahead[0].isalpha()):
        ahead = ahead[:1]  # the verb in "T. Waters and left" has an earlier subject
    return any(map(_is_finite, ahead)) and any(
        _is_finite(word) and article.lower() not in ("the", "a", "an")
        for article, word in pairwise(words_before)
    )


def _is_finite(word: str) -> bool:
    word = word.rstrip(".,;!?")
    return word in ("is", "are", "has", "would", "could", "will") or lexicon.is_past(word)
