"""The lines around a reply's body: subject, greeting, headings and signature.

They hold words, but nobody counts them as sentences. Each is short, so none can hide a paragraph.
"""

import re
from dataclasses import replace
from itertools import takewhile

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.text.endings import is_finished
from ctg_tasks.text.patterns import any_of
from ctg_tasks.text.words import split_words

_MAX_WORDS_IN_A_LINE, _MAX_WORDS_IN_A_NAME = 15, 6
_MAX_CHARACTERS_IN_A_LINE = 120
_MAX_LINES = 10  # above a greeting, or below a sign-off

_SUBJECT = re.compile(
    r"(?:subject(?: line)?|re|betreff|objet|asunto|oggetto|assunto|onderwerp|тема|件名|主题) ?:",
    re.I,
)
_HELLO = any_of(
    "hi|hello|hey|dear(?:est)?|greetings|good (?:morning|afternoon|evening|day)|to whom it may",
    "hola|buen[oa]s \\w+|estimad\\w+|querid\\w+|olá|prezad\\w+|bonjour|bonsoir|salut|ch[eè]re?s?",
    "hallo|guten \\w+|liebe[rs]?|sehr geehrte[rs]?|ciao|gentile|buongiorno|beste|geachte",
    "здравствуйте|добрый \\w+|[您你]好|こんにちは",
)
_GREETING = re.compile(rf"\W*{_HELLO}\b(?P<comma>,)?(?P<address>(?:[^!?:]*[\w\]])?)[^\w?]*", re.I)
# These close a letter wherever they stand. Thanks do so only above a name.
_REGARDS = any_of(
    r"(?:\w+ ){0,2}regards|(?:best|warm\w*) wishes|(?:yours )?(?:sincerely|faithfully)(?: yours)?",
    r"yours truly|(?:all the )?best|warmly|respectfully|atentamente|(?:\w+ ){0,2}saludos?(?: \w+)?",
    r"(?:\w+ )?cordialement|(?:\w+ ){0,2}grü(?:ß|ss)en?|(?:\w+ )saluti|atenciosamente|с уважением",
)
_THANKS = r"(?:many )?thanks(?: again)?|thank you|cheers|take care|gracias|merci|danke"
_SIGN_OFF = re.compile(rf"(?:(?P<regards>{_REGARDS})|{_THANKS})(?:[,.!]?|, (?P<name>.+))", re.I)
_TEAM_OR_PLACEHOLDER = re.compile(r"\W*(?:the|your) .*team|\[.*\]\W*", re.I)
_ENDS_A_NAME = re.compile(r"\b(?:Inc|Ltd|Co|Corp|Jr|Sr|[A-Z])\.$")


def with_body_marked(lines: list[Line], request: Request) -> list[Line]:
    """Mark the lines that are outside the body. A reply such as "Hello!" is all body."""
    split = [*lines[:-1], *_apart_from_sign_off(lines[-1])]
    outside = {*_opening(split), *_headings(split), *_signatures(split)}
    if len(outside) == len(split):
        return lines
    return [replace(line, is_outside_body=index in outside) for index, line in enumerate(split)]


def _apart_from_sign_off(line: Line) -> list[Line]:
    """Put a sign-off that ends a line, as in "It is sent. Regards, Ann", on a line of its own."""
    start = line.sentences()[-1][0]
    sign_off = _SIGN_OFF.fullmatch(line.text, start)
    if start and sign_off and sign_off["name"] and _is_signed(sign_off):
        return [line.part(0, start), replace(line.part(start), opens_paragraph=False)]
    return [line]


def _opening(lines: list[Line]) -> list[int]:
    """The indices of subject and greeting lines, and of any letterhead above a greeting."""
    found = []
    for index, line in enumerate(lines):
        if _SUBJECT.match(line.text) and _is_short(line.text):
            found.append(index)
        elif _is_greeting(lines, index):
            above = reversed(range(max(0, index - _MAX_LINES), index))
            found += [index, *takewhile(lambda at: _is_a_detail(lines[at]), above)]
    return found


def _is_greeting(lines: list[Line], index: int) -> bool:
    """Whether a line only addresses the reader: "Hi Ann!", but not "Hi, it is on its way!"."""
    line = lines[index]
    if line.is_item or not _is_short(line.text) or len(line.sentences()) > 1:
        return False
    if not (greeting := _GREETING.fullmatch(line.text)):  # other words may greet: "My old friend,"
        is_first = index < _MAX_LINES and all(map(_is_a_detail, lines[:index]))
        stands_alone = all(below.opens_paragraph for below in lines[index + 1 : index + 2])
        return is_first and _is_an_open_phrase(line) and (stands_alone or line.text.count(" ") < 2)
    address = greeting["address"]
    if line.text.count(",") == 1 and line.text.endswith(","):
        return True
    if "," in address or re.search(r"\bI\b", address):  # "Hi Ann, I'm Tom."
        return False
    is_brief = len(split_words(address)) <= (0 if greeting["comma"] else 2)  # "hey there"
    return is_brief or _is_a_name(address)


def _headings(lines: list[Line]) -> list[int]:
    """The indices of headings, even those shown only by bold or capitals. Each has text below."""

    def is_heading(line: Line) -> bool:
        is_bold = line.is_emphasised and not is_finished(line.text)
        is_a_title = line.opens_paragraph and _is_a_name(line.text)
        is_marked = line.is_heading or ((is_bold or is_a_title) and not line.is_item)
        return is_marked and _is_short(line.text) and len(line.sentences()) == 1

    marks = list(map(is_heading, lines))
    return [at for at, mark in enumerate(marks) if mark and not all(marks[at + 1 : at + 3])]


def _signatures(lines: list[Line]) -> list[int]:
    """The indices of each sign-off with the details below it, and of a name that ends the reply."""
    found = []
    for index, line in enumerate(lines[1:], 1):
        below = range(index + 1, min(len(lines), index + 1 + _MAX_LINES))
        details = list(takewhile(lambda at: _is_a_detail(lines[at]), below))
        if sign_off := _SIGN_OFF.fullmatch(line.text):
            is_regards = sign_off["regards"] or line.text.endswith(",")
            closes = _is_signed(sign_off) if sign_off["name"] else is_regards or details
        elif _is_an_open_phrase(line):  # any words may close a letter: "Happy travels,"
            is_signed = bool(details) and not any(lines[at].text.endswith(",") for at in details)
            closes = line.opens_paragraph and is_signed
        else:
            ends_the_reply = index + len(details) == len(lines) - 1
            follows_body = is_finished(lines[index - 1].text) and not lines[index - 1].is_item
            closes = ends_the_reply and follows_body and _is_a_name(line.text)
        if closes:
            found += [index, *details]
    return found


def _is_signed(sign_off: re.Match[str]) -> bool:
    """Whether the name after a sign-off is the writer's. In "Thanks, Ann!" it is the reader's."""
    name = sign_off["name"]
    return _is_a_name(name.rstrip(".") if sign_off["regards"] else name)


def _is_a_detail(line: Line) -> bool:
    """Whether a line could be a name, a job title, an address or a date."""
    return _is_unpunctuated(line.text) and _is_short(line.text) and not line.is_item


def _is_an_open_phrase(line: Line) -> bool:
    """Whether a line is a few words and a comma, as greetings and sign-offs are."""
    is_brief = _is_short(line.text) and line.text.count(" ") <= _MAX_WORDS_IN_A_NAME
    return is_brief and line.text.endswith(",") and ":" not in line.text


def _is_a_name(text: str) -> bool:
    """Whether a text is a few words that are mostly capitalised, or is a team or a placeholder."""
    words = [word.text for word in split_words(text)] if _is_short(text) else []
    if not 0 < len(words) <= _MAX_WORDS_IN_A_NAME or ":" in text or not _is_unpunctuated(text):
        return False
    capitalised = [word for word in words if word[0].isupper()]
    return len(capitalised) > len(words) / 2 or _TEAM_OR_PLACEHOLDER.fullmatch(text) is not None


def _is_unpunctuated(text: str) -> bool:
    text = text.rstrip('"')  # a whole letter may be in quotation marks
    return bool(_ENDS_A_NAME.search(text)) or not (is_finished(text) or text.endswith(":"))


def _is_short(text: str) -> bool:
    return len(text) <= _MAX_CHARACTERS_IN_A_LINE and text.count(" ") < _MAX_WORDS_IN_A_LINE
