"""Markdown, list markers, labels and word counts: what is on a line without being text."""

import re
from collections.abc import Iterator

from ctg_tasks.text.lines import Line
from ctg_tasks.text.words import has_word

_ORDINAL = (
    r"(?:\d{1,2}(?:st|nd|rd|th)|first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
    r"|last|final)"
)
_NUMBER = r"(?:#?\d{1,3}|one|two|three|four|five|six|seven|eight|nine|ten)"
_COUNT = rf"(?:(?:exactly |about |approx\.? |~)?(?:\d{{1,4}}|{_NUMBER})[ -]words?(?: long| total| exactly)?|(?:total )?(?:word count|words|length|count) ?[:=] ?\d{{1,4}}(?: words)?)"
_SENTENCE_NUMBER = rf"(?:sentence {_NUMBER}|{_ORDINAL} sentence)"

_RULE = re.compile(r"(?:[-*_=~#] ?){3,}$|```|~~~")
_HEADING = re.compile(r"#{1,6}(?: +|$)|#{2,6}")
_BLOCK_QUOTE = re.compile(r"(?:> ?)+")
_BULLET = re.compile(r"[-*+–] +|[•◦▪‣⁃●·] *")
_NUMBERED = re.compile(
    r"(?:\d{1,3}(?:\.\)|[.):]| -)|[(\[]\d{1,3}[)\]]|\(?[a-h]\)|[a-h]\.)(?: +|$)|\d{1,2}[.)](?=[A-Z\"])"
)
_LABEL = re.compile(
    rf"(?:{_SENTENCE_NUMBER}|(?:paragraph|line|option|version|example|alternative|answer|story) (?:{_NUMBER}|[a-e])"
    r"|(?:(?:the|my|final|short|example|sample|possible|generated|revised|correct|your) ){0,2}"
    r"(?:sentence|story|answer|response|output|solution|example|result|text|paragraph|reply))"
    r"(?: ?\([^()]{1,60}\))? ?:(?!\d) *"
    rf"|{_SENTENCE_NUMBER}(?:\.| [-–—]) +",
    re.I,
)
_INLINE_MARKUP = re.compile(
    r"\*{2,}|`+|~~|(?<![\w*])\*(?=[^ *])|(?<=[^ *])\*(?![\w*])|(?<!\w)_+(?=[^ _])|(?<=[^ _])_{1,3}(?!\w)"
    r"|</?(?:b|i|u|em|strong|mark|p|br|span|div|li|ol|ul) ?/?>|\]\(https?://[^ ()]{1,300}\)"
    r"|\\(?=[*_\"'])|\\(?:boxed|text(?:bf|it)?)(?=\{)"
)
_MAY_HAVE_MARKUP = re.compile(r"[*_`~<\]\\]")
_EMPHASISED = re.compile(r"(\*{1,3}|_{1,2})[^*_]+\1:?")
_ASIDE = re.compile(
    rf" ?[(\[](?:{_SENTENCE_NUMBER}(?:[:,;]| [-–—])? ?)?(?:{_COUNT}|(?<=[a-z\d]))[.!]?[)\]]"
    r"|(?<=[.!?\"]) ?[(\[]\d{1,3}[)\]]|(?<=\w) ?[(\[]\d{1,3}[)\]](?=[.!?])"
    rf"|(?<=[.!?\"]) ?(?:[-–—] ?)?{_COUNT}$|^{_COUNT}\.?$",
    re.I,
)
_MAY_HAVE_ASIDE = re.compile(r"[(\[\d]")
_INLINE_ITEM = re.compile(
    r"(?<= )(?:[•⁃] ?)?(?:[(\[]?(?P<number>\d{1,2})(?:\.\)|[.)\]])|(?P<letter>[b-h])[.)]) (?=[\"*]{0,3}[A-Z])"
    r"|(?<=[.!?\"] )\*{0,2}Sentence \d{1,2}:"
)
_FIRST_ITEM = re.compile(r"(?:^|(?<=: ))(?:[•⁃] ?)?[(\[]?(?P<mark>\d{1,2}|a)(?:\.\)|[.)\]]) ")


def clean_lines(lines: list[Line]) -> list[Line]:
    """The lines that hold a word, each without its markup, which is kept as attributes."""
    cleaned: list[Line] = []
    opens_paragraph = is_item = after_rule = False
    for line in (item for whole in lines for item in _inline_items(whole)):
        if _RULE.match(line.text) and not has_word(line.text.lstrip("`~").partition(" ")[2]):
            if cleaned and line.text[0] == "=" and not line.opens_paragraph:
                cleaned[-1].is_heading = True
            opens_paragraph, after_rule = True, after_rule or line.text[0] != "`"
            continue
        if has_word(line.text):
            line = _clean(line)
        # What a dropped line says about the layout passes to the next one.
        opens_paragraph |= line.opens_paragraph
        is_item |= line.is_item
        if has_word(line.text):
            line.opens_paragraph, line.is_item, line.after_rule = (
                opens_paragraph,
                is_item,
                after_rule,
            )
            opens_paragraph = is_item = after_rule = False
            cleaned.append(line)
    return cleaned


def without_markers(line: Line) -> Line:
    """A line less its leading list marker and label."""
    for pattern in (_BULLET, _NUMBERED, _LABEL):
        if marker := pattern.match(line.text):
            line = line.part(marker.end())
            line.is_item = True
    return line


def _clean(line: Line) -> Line:
    if not line.text[0].isalnum():
        if marker := _BLOCK_QUOTE.match(line.text):
            line = line.part(marker.end())
        if marker := _HEADING.match(line.text):
            line = line.part(marker.end())
            line.is_heading = True
        if marker := _BULLET.match(line.text):
            line = line.part(marker.end())
            line.is_item = True
    if _MAY_HAVE_MARKUP.search(line.text):
        line.is_emphasised = _EMPHASISED.fullmatch(line.text) is not None
        line = line.without(match.span() for match in _INLINE_MARKUP.finditer(line.text))
    line = without_markers(line)
    if _MAY_HAVE_ASIDE.search(line.text):
        line = line.without(match.span() for match in _ASIDE.finditer(line.text))
    return line


def _inline_items(line: Line) -> Iterator[Line]:
    """A list written on one line, as a line an item. Its numbers must count up."""
    text = line.text
    first = _FIRST_ITEM.search(text, 0, 300) if " " in text else None
    if first is None and "Sentence " not in text:
        yield line
        return
    expected = _successor(first["mark"]) if first else None
    starts = []
    for item in _INLINE_ITEM.finditer(text, first.end() if first else 0):
        mark = item["number"] or item["letter"]
        if mark is None or mark == expected:
            starts.append(item.start())
            expected = _successor(mark) if mark else expected
    if starts and first and first.start():
        starts.insert(0, first.start())
    for start, end in zip([0, *starts], [*starts, None], strict=True):
        part = line.part(start, end)
        part.opens_paragraph &= start == 0
        yield part


def _successor(mark: str) -> str:
    return str(int(mark) + 1) if mark.isdigit() else chr(ord(mark) + 1)
