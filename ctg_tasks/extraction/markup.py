"""Markdown, list markers, labels and word counts: what is on a line without being text."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from html.entities import html5

from ctg_tasks.extraction.lines import Line, Request, split_lines
from ctg_tasks.text.characters import CIRCLED_NUMBERS, SUPERSCRIPTS, normalised_piece
from ctg_tasks.text.patterns import CARDINAL, ORDINAL, any_of
from ctg_tasks.text.words import has_word

_SENTENCE_NUMBER = any_of(rf"sentence #?{CARDINAL}", rf"(?:the )?(?:{ORDINAL}|last|final) sentence")
_COUNT = any_of(
    rf"(?:exactly |about |approx\.? |~)?{CARDINAL}[ -]words?(?: long| total| exactly)?",
    r"(?:total )?(?:word count|words|length|count) ?[:=] ?\d{1,4}(?: words)?",
)

_HORIZONTAL_RULE = re.compile(r"(?:[-*_=~#] ?){3,}$|(?:```|~~~)\w{0,12}$")
_BULLET = r"[-*+–] +(?:\[[ xX]\] )?|[•◦▪‣⁃●·] *"
_KEYCAP = rf"(?:(?:\d\u20e3){{1,3}}|[🔟{CIRCLED_NUMBERS}])[.):]? *"
_BLOCK_MARKS = re.compile(rf"(?=\W)(?:> ?)*(?P<heading>#{{1,6}} +|#{{2,6}})?(?P<bullet>{_BULLET})?")
_NUMBERED = re.compile(
    r"(?:\d{1,3}(?:\.\)|[.):]| -)|[(\[]\d{1,3}[)\]]|\(?[a-hA-H]\)|[a-h]\.)(?: +|$)"
    r"|\d{1,2}[.)](?=[A-Z\"])|(?:S\d{1,2}:|(?:I{1,3}|I?[VX]|VI{1,3})\.) (?![A-Z]\.)"
    rf"|{_KEYCAP}"
)
# In a reply, other numbers are text: "404: not found", "10 - 12 days", or just "42."
_NUMBERED_STEP = re.compile(rf"(?:\d{{1,2}}\.|\(?(?:\d{{1,2}}|[a-h])\)) +|{_KEYCAP}")
_LABEL = re.compile(
    any_of(
        _SENTENCE_NUMBER,
        r"(?:paragraph|line|option|version|example|alternative|answer|story) "
        rf"#?(?:{CARDINAL}|[a-e])",
        r"(?:(?:my|final|short|example|sample|possible|generated|correct|your) ){0,2}"
        r"(?:sentence|story|answer|response|output|solution|example|result|text|paragraph)",
        r"the (?:sentence|story)|ai|assistant",
    )
    + rf"(?: ?\([^()]{{1,60}}\))? ?:(?!\d) *|{_SENTENCE_NUMBER}(?:\.| [-–—]) +",
    re.I,
)
_INLINE_MARKUP = re.compile(
    r"\*{2,}|`+|~~|(?<![\w*])\*(?=[^ *])|(?<=[^ *])\*(?![\w*])|(?<=[^\W\d])\*(?=[^\W\d])"
    r"|(?<!\w)_{1,3}(?=[^ _])|(?<=[^ _])_{1,3}(?!\w)|\\(?:boxed|text\w{0,2})(?=\{)"
    r"|\[(?=[^\[\]]{1,100}\]\(http)|\]\(https?://[^ ()]{1,300}\)"
)
# Each `_MAY_HAVE` pattern is a quick test that spares most lines a slow search.
_MAY_HAVE_MARKUP = re.compile(r"[*_`~\]\\]")
_ESCAPE = re.compile(
    r"&(?:amp;)?(?P<entity>#\d{1,7};|#x[\da-f]{1,6};|[a-z]\w{1,30};)"
    r"|\\(?:033|x1b|u001b|e)\[[\d;]{0,40}m"  # a colour code that was spelt out
    r"|\\(?:(?P<mark>[!-/:-@\[-`{-~])|$)|(?P<newline>(?<=[.!?\"])\\n|\\n(?=\\n)|(?<=\\n)\\n)"
    r"|<(?P<tag>/?(?:[abiup]|em|strong|mark|span|font|small|big|code|del|ins|q|cite|center|br|hr"
    r"|div|li|ol|ul|h[1-6]|blockquote|details|summary))"
    r"(?: [\w-]{1,20}=[^<>\n]{1,200})? ?/?>",
    re.I | re.M,
)
_LAYOUT_OF_TAG = {
    **dict.fromkeys(("p", "/p", "div", "/div", "blockquote", "/blockquote", "hr"), "\n\n"),
    **dict.fromkeys(("br", "/br", "/li", *(f"/h{level}" for level in range(1, 7))), "\n"),
    **{f"h{level}": "\n# " for level in range(1, 7)},
    "li": "- ",
    "summary": "\n# ",
}
_FOOTNOTE = re.compile(
    any_of(
        r" ?\[\^[\w-]{1,20}\]|<sup>[^<>]{1,20}</sup>|[†‡]+|【[^【】]{0,9}†[^【】]{0,30}】",
        r"(?<=[\w.,;:!?\")\]])\^?\[(?:(?:note )?\d{1,3}(?:(?:, ?|[-–])\d{1,3}){0,9}"
        r"|citation needed)\](?!\(http)|\[\[\d{1,3}\]\](?:\([^ ()]{1,300}\))?",
        r"(?<=[.,!?\"])(?:\[(?:[a-z]|[ivx]{2,4}|\*)\]|\^\d{1,2}\^?)(?!\w)",
        # Assistants' citations: "[cite: 2]", "citeturn0search4", ":contentReference[oaicite:0]{…}".
        r" ?(?::contentReference)?\[(?:oai)?(?:cite|citation|source|ref|web|doc)s?"
        r"(?:_start|_end|[:_ ]{0,2}\d[\d, –-]{0,40})\](?:\{index=\d{1,3}\})?",
        r" ?(?:(?:file)?cite)?(?:turn\d{1,3}[a-z]{3,10}\d{1,3})+\b|【\d[\d:]{0,9}】",
        # After a number, a symbol or a unit, it is a power.
        rf"(?:(?<![\d{SUPERSCRIPTS}])|(?<=\d{{4}}))(?<!\b[A-Za-z])(?<!\b(?:[ckm]m|ft|mc))"
        rf"(?:\([{SUPERSCRIPTS}]{{1,3}}\)|[{SUPERSCRIPTS}]{{1,3}}(?:,[{SUPERSCRIPTS}]{{1,3}})*)",
    )
)
_MAY_HAVE_FOOTNOTE = re.compile(rf"[\[<^†‡【{SUPERSCRIPTS}]|turn\d")
_EMPHASISED = re.compile(r"(\*{1,3}|_{1,2})[^*_]+\1:?")
_COUNT_NOTE = re.compile(
    rf" ?[(\[](?:{_SENTENCE_NUMBER}(?:(?:[:,;]| [-–—])? {_COUNT})?|{_COUNT})[.!]?(?: ?[✓✔✅])?[)\]]"
    r"|(?<=[\w.,!?\"]) ?[(\[]\d{1,2}[)\]]"
    rf"|(?<=[.!?\"]) ?(?:[-–—] ?)?(?=\d|word count){_COUNT}$|^(?=\d|total|word count){_COUNT}\.?$",
    re.I,
)
_MAY_HAVE_COUNT_NOTE = re.compile(r"[(\[\d]")
_FIRST_ITEM = re.compile(r"(?:^|(?<=: ))(?:[•⁃] ?)?[(\[]?(?P<mark>\d{1,2}|a)(?:\.\)|[.)\]]) ")
_LATER_ITEM = re.compile(
    r"(?<= )(?:[•⁃] ?)?[(\[]?(?P<mark>\d{1,2}|[b-h])(?:\.\)|[.)\]]) (?=[\"*]{0,3}[A-Z])"
    r"|(?<=[.!?\"] )\*{0,2}(?:Sentence|Option) \d{1,2}:"
    rf"|(?<=[.!?:\"] ){_KEYCAP}"
)
_MAY_HAVE_ITEMS = re.compile(r"[.):\]](?:(?<=\d.)|(?<=\b[b-h].))" f"|[\u20e3🔟{CIRCLED_NUMBERS}]")
_MAX_LEAD_IN_LENGTH = 300


def plain_lines(lines: list[Line], request: Request) -> list[Line]:
    """Split a response into the lines that hold a word, and turn their markup into fields.

    A reply keeps its labels, counts and footnotes, since its reader sees them.
    """
    (whole,) = lines
    if "&" in whole.text or "\\" in whole.text or "<" in whole.text:
        escapes = _ESCAPE.finditer(whole.text)
        whole = whole.replaced((*escape.span(), _plain_text_of(escape)) for escape in escapes)
    cleaned: list[Line] = []
    dropped = None  # a line without words, such as "---" or "1.", passes its layout to the next
    rows = _without_footnotes(whole, request.is_reply)
    for line in (item for row in rows for item in _inline_items(row)):
        is_rule = _HORIZONTAL_RULE.match(line.text) is not None
        is_an_underline = is_rule and line.text[0] == "=" and not line.opens_paragraph
        if is_an_underline and cleaned:
            cleaned[-1].is_heading = True
        if has_word(line.text):
            line = _without_markup(line, request.is_reply)
        line.opens_paragraph |= is_rule
        line.follows_rule = is_rule
        if dropped:
            line.opens_paragraph |= dropped.opens_paragraph
            line.follows_rule |= dropped.follows_rule
            line.is_item |= dropped.is_item
            line.label = line.label or dropped.label
        dropped = line if is_rule or not has_word(line.text) else None
        if not dropped:
            cleaned.append(line)
    return cleaned


def _plain_text_of(escape: re.Match[str]) -> str:
    """The plain text for an HTML entity or tag, or for a backslash and what it escapes."""
    if entity := escape["entity"]:
        if entity[0] != "#" and entity not in html5:  # `unescape` would read "&not" in "&notes;"
            return escape[0].replace("&amp;", "&")
        return normalised_piece(html.unescape(f"&{entity}"), len(escape[0]))
    if escape["tag"]:
        return _LAYOUT_OF_TAG.get(escape["tag"].lower(), "")
    return "\n" if escape["newline"] else escape["mark"] or ""


def _without_footnotes(whole: Line, keeps_notes: bool) -> Iterator[Line]:
    """The lines without footnote marks, and unless it `keeps_notes`, what those point to."""
    seen: set[str] = set()
    for line in split_lines(whole):
        if not _MAY_HAVE_FOOTNOTE.search(line.text):
            yield line
            continue
        is_a_footnote = line.text[0] in seen or line.text.partition(" ")[0].rstrip(":") in seen
        if keeps_notes or not is_a_footnote:
            marks = list(_FOOTNOTE.finditer(line.text))
            seen.update(mark[0].strip() for mark in marks if mark.start() > 0)
            yield line.without(mark.span() for mark in marks)


def without_markers(line: Line) -> Line:
    """A line without its leading list number, and up to two labels such as "Answer:"."""
    for pattern in (_NUMBERED, _LABEL, _LABEL):
        if marker := pattern.match(line.text):
            line = line.part(marker.end())
            line.label = marker[0] if pattern is _LABEL else ""
            # A title may follow "Story:", but not "1." or "Sentence 1:".
            line.is_item |= "story" not in marker[0].lower() and "response" not in marker[0].lower()
    return line


def _without_markup(line: Line, is_reply: bool) -> Line:
    """A line's plain text, with its fields set to say what markup it had."""
    if marks := _BLOCK_MARKS.match(line.text):
        line = line.part(marks.end())
        line.is_heading, line.is_item = bool(marks["heading"]), bool(marks["bullet"])
        line.is_ticked = "[x]" in marks[0].lower()
    if _MAY_HAVE_MARKUP.search(line.text):
        line.is_emphasised = _EMPHASISED.fullmatch(line.text) is not None
        line = line.without(match.span() for match in _INLINE_MARKUP.finditer(line.text))
    if is_reply:
        number = _NUMBERED_STEP.match(line.text)
        return replace(line.part(number.end()), is_item=True) if number else line
    line = without_markers(line)
    if _MAY_HAVE_COUNT_NOTE.search(line.text):
        line = line.without(match.span() for match in _COUNT_NOTE.finditer(line.text))
    return line


def _inline_items(line: Line) -> Iterator[Line]:
    """Split a list on one line, "1. A cat. 2. A dog.", into items. Its numbers must count up."""
    text = line.text
    if not _MAY_HAVE_ITEMS.search(text):
        yield line
        return
    first = _FIRST_ITEM.search(text, 0, _MAX_LEAD_IN_LENGTH)
    expected = _successor(first["mark"]) if first else None
    starts = []
    for item in _LATER_ITEM.finditer(text, first.end() if first else 0):
        if item["mark"] in (None, expected):  # None for "Option 2:" or "②", which always count
            starts.append(item.start())
            expected = _successor(item["mark"]) if item["mark"] else expected
    if starts and first and first.start() > 0:  # words stand before the first item
        starts.insert(0, first.start())
    for start, end in zip([0, *starts], [*starts, None], strict=True):
        part = line.part(start, end)
        part.opens_paragraph &= start == 0
        yield part


def _successor(mark: str) -> str:
    return str(int(mark) + 1) if mark.isdecimal() else chr(ord(mark) + 1)
