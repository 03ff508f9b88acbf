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
    LETTERED,
    NAME_WITH_A_MARK,
    NEVER_FINAL,
    OPENING_WORDS,
    SENTENCE_STARTERS,
    TITLES,
)
from ctg_tasks.text.speech_tags import is_speech_tag, is_thought_tag
from ctg_tasks.text.words import LETTER_OR_DIGIT, LOST_SPACE


class Segment(NamedTuple):
    """A sentence or a paragraph, as offsets into the answer."""

    start: int
    end: int


_LINE = re.compile(r"[^\n]+")
_PARAGRAPH = re.compile(r"[^\n]+(?:\n *[^ \n][^\n]*)*")
# A run of marks, or a dash before a quote. Opening with one class lets `re` skip to the next mark.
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
_ADDRESS_GOES_ON = re.compile(r"[@(/_]|\.\w")
_DASH = re.compile(r"[—–]|--|(?<![^ ])- ")
# "From A to K", "20°C", "Q&A".
_AMONG_SIGNS = re.compile(r"(?:\b[A-Z],? (?:to|and|or|through|from) |\b[A-Z], |[°&+]|\w-)$")
_BEFORE_A_COMPLEMENT = word_set("is was in of with to at on just simply only")
_JOINS_CLAUSES = word_set(
    "and but or so that which who when while as because if whether until after before"
)
_LONGEST_WORD = 20


def split_sentences(answer: str) -> list[Segment]:
    """The sentences of an answer in which every line break ends one."""
    sentences: list[Segment] = []
    for line in _LINE.finditer(answer):
        offset = line.start()
        sentences += (
            Segment(offset + start, offset + end) for start, end in line_sentences(line[0])
        )
    return sentences


def split_paragraphs(answer: str) -> list[Segment]:
    """The runs of lines between blank lines that hold a word."""
    return [
        Segment(*_without_spaces(answer, *match.span()))
        for match in _PARAGRAPH.finditer(answer)
        if LETTER_OR_DIGIT.search(match[0])
    ]


def line_sentences(line: str) -> Iterator[tuple[int, int]]:
    """The spans of the sentences of one line."""
    word = LETTER_OR_DIGIT.search(line)
    start = 0
    for stop in _STOP.finditer(line):
        if word is None:
            return
        if word.start() < stop.start() and _ends_sentence(line, start, stop):
            following = LETTER_OR_DIGIT.search(line, stop.end())
            if following is None:
                break
            yield _without_spaces(line, start, stop.end())
            start, word = stop.end(), following
    if word is not None:
        yield _without_spaces(line, start, len(line))


def _without_spaces(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def _ends_sentence(line: str, start: int, stop: re.Match[str]) -> bool:
    marks, closers, gap = stop.groups()
    if "。" in marks or (marks[0] in "।؟" and gap):
        return True
    following = _NEXT_WORD.match(line, stop.end())
    if following is None:
        return bool(gap)
    openers, word = following.groups()
    previous = _word_before(line, start, stop.start())
    if not gap:
        return _ends_without_a_space(line, stop, previous, following)
    if openers.startswith((",", ";", ":", "& ")):
        return False
    if marks[0] in "?!" and _DASH.match(openers) and _closes_an_aside(line, start, stop, word):
        return False
    if marks[0] in "—-":
        return word[0].isupper() and not is_speech_tag(line, stop.end())
    if ".." in marks or ". ." in marks:
        return _ellipsis_ends(line, stop, word)
    if marks == "." and not closers.strip("*_") and previous:
        verdict = _after_abbreviation(line, start, stop, previous, following)
        if verdict is not None:
            return verdict
    if word[0].islower():
        if marks == "." and line[start].isupper() and word not in OPENING_WORDS:
            return not closers and not _may_be_abbreviated(previous)
        # Text typed without capitals still has sentences, but "Yahoo! in" and tags go on.
        goes_on = previous[:1].isupper() or is_thought_tag(line, stop.end())
        return not closers and (marks == "." or not goes_on or word == "i")
    if marks[0] in "?!" and not closers.strip("*_"):
        return not (_is_inside_a_name(line, start, stop, word) or is_thought_tag(line, stop.end()))
    if ")" in closers and line.rfind("(", max(start, stop.start() - 200), stop.start()) > start:
        return marks == "." or word.lower() in SENTENCE_STARTERS
    is_quotation = '"' in closers or "'" in closers
    return not (is_quotation and marks != "." and is_speech_tag(line, stop.end()))


def _is_inside_a_name(line: str, start: int, stop: re.Match[str], word: str) -> bool:
    """As in "the Yahoo! News story". At a sentence's start, "Yahoo!" is more likely a shout."""
    name = NAME_WITH_A_MARK.search(line, max(start, stop.start() - _LONGEST_WORD), stop.end() + 20)
    if name is None or not name.start() < stop.start() < name.end():
        return False
    is_whole_name = name.end() > stop.end()
    is_mid_sentence = LETTER_OR_DIGIT.search(line, start, name.start()) is not None
    return is_whole_name or (is_mid_sentence and word.lower() not in SENTENCE_STARTERS)


def _closes_an_aside(line: str, start: int, stop: re.Match[str], word: str) -> bool:
    opened = len(_DASH.findall(line, max(start, stop.start() - 200), stop.start())) % 2
    return word[0].islower() or (opened == 1 and not _DASH.match(line, start))


def _may_be_abbreviated(word: str) -> bool:
    """No list of abbreviations is ever complete, but the dictionary knows what is a word."""
    word = word.lower()
    is_a_word = word in SENTENCE_STARTERS or bool(lexicon.lemmas(word))
    return word in ALSO_ABBREVIATIONS or (word.isalpha() and not is_a_word)


def _word_before(line: str, start: int, end: int) -> str:
    run = line[max(start, end - _LONGEST_WORD) : end].rpartition(" ")[2]
    if run.isalnum():
        return run
    found = _PREVIOUS_WORD.search(run)
    return found[0] if found else ""


def _ends_without_a_space(
    line: str, stop: re.Match[str], previous: str, following: re.Match[str]
) -> bool:
    """A lost space or an emoji, as against a decimal, an address or a file name."""
    openers, word = following.groups()
    if LOST_SPACE.match(line, stop.end("marks") - 1):
        if stop["closers"] and stop["marks"] != "." and is_speech_tag(line, stop.end()):
            return False
        if previous.lower() in TITLES | ABBREVIATIONS or not previous.isalpha():
            return word.lower() in OPENING_WORDS
        # A name in code or an address goes on: "java.Lang.Math", "ann.Lee@example.com".
        return not _ADDRESS_GOES_ON.match(line, following.end())
    return _EMOJI.match(openers) is not None and " " in openers and word[0].isupper()


def _ellipsis_ends(line: str, stop: re.Match[str], word: str) -> bool:
    if not word[0].isupper():
        return False
    if stop["closers"]:
        return stop["closers"][0] != "]" and not is_speech_tag(line, stop.end())
    if stop["marks"].count(".") != 3 or stop["marks"].strip(". "):
        return True
    # "I" and names have a capital anywhere, so only a common word shows a new sentence.
    return word != "I" and word.lower() in SENTENCE_STARTERS


def _after_abbreviation(
    line: str, start: int, stop: re.Match[str], previous: str, following: re.Match[str]
) -> bool | None:
    """Whether a full stop after an abbreviation ends a sentence; None after any other word."""
    openers, word = following.groups()
    lowered = previous.lower()
    is_initial = len(word) == 1 and line.startswith(".", following.end())
    plainly_new = word[0].isupper() and (word.lower() in SENTENCE_STARTERS or '"' in openers)
    if lowered in NEVER_FINAL or (lowered in BEFORE_A_NUMBER and word[0].isdigit()):
        return False
    if lowered in TITLES and (previous[0].isupper() or lowered in ("mr", "mrs", "dr")):
        if lowered not in ("st", "dr"):  # also Street and Drive
            plainly_new = word.istitle() and word.lower() in OPENING_WORDS
        return plainly_new and not is_initial
    if previous.isdigit() and len(previous) < 3 and stop.start() - len(previous) == start:
        return False  # a list marker that was left in
    if lowered.lstrip("0123456789") in ("a.m", "p.m"):
        opens_sentence = _OPENING_TIME.fullmatch(line, start, stop.start())
        return word[0].isupper() and not opens_sentence and not AFTER_A_TIME.fullmatch(word)
    if len(previous) == 1 and previous.isalpha():
        before = line[max(start, stop.start() - 60) : stop.start() - 1]
        is_letter = word[0].isupper() and _is_no_initial(before, previous, following)
        return (plainly_new or is_letter) and not is_initial
    if lowered in ABBREVIATIONS or _INITIALISM.fullmatch(previous):
        return plainly_new or (lowered == "etc" and word[0].isupper())
    return None


def _is_no_initial(before: str, letter: str, following: re.Match[str]) -> bool:
    """Whether a letter stands for itself, as in "vitamin C", and not for a name."""
    *others, last = ["", *before.split()]
    if last.lower() in LETTERED or _AMONG_SIGNS.search(before):
        return True
    if last == "by" or not last.rstrip(".").isalpha():
        return False
    if last.islower() and (letter == "I" or letter.islower()):
        return letter not in "vcp"  # versus, circa, page
    described = dropwhile(lambda word: "ADJ" in lexicon.lemmas(word), [last, *reversed(others)])
    if next(described).lower() in ("a", "an", "another"):  # "a big red F"
        return True
    # Otherwise it takes a verb on each side, and no word that joins the two clauses.
    ahead = following.string[following.end() : following.end() + 40].split()[:2]
    verbs = (
        ahead[:1]
        if ahead[:1] and (ahead[0] in SENTENCE_STARTERS or not ahead[0].isalpha())
        else ahead
    )
    had_a_verb = any(
        _is_finite(word) and article.lower() not in ("the", "a", "an")
        for article, word in pairwise([*others, last])
    )
    parts_of_speech = lexicon.lemmas(following["word"].lower())
    if not (had_a_verb and any(map(_is_finite, verbs))):
        return last.islower() and parts_of_speech.keys() == {"ADV"}
    if last.istitle() and last.rstrip(".").lower() not in TITLES:  # "George W. Bush"
        is_plural = following["word"].lower() not in parts_of_speech.get("NOUN", ())
        return bool(parts_of_speech) and is_plural and _JOINS_CLAUSES.isdisjoint(others[-2:])
    joins = last in _JOINS_CLAUSES or lexicon.is_past(last)
    return last in _BEFORE_A_COMPLEMENT or (bool(parts_of_speech) and not joins)


def _is_finite(word: str) -> bool:
    word = word.rstrip(".,;!?")
    return word in ("is", "are", "has", "would", "could", "will") or lexicon.is_past(word)
