"""Users' text, made harmless for each place that shows it."""

import math
import re

from ctg_tasks.core.wording import Worded

# Control characters, direction overrides and lone surrogates.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Markup, an underscore at the edge of a word, and what would make a link or a mention.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$!#]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)|(?<=www)\.|@")
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
}
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def printable(text: object, keep: str = "") -> str:
    """Replace control characters by visible escapes, except for the characters in `keep`."""
    return _INVISIBLE.sub(
        lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], str(text)
    )


def for_markdown(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def for_latex(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX))


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell as a formula."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


def number(value: float | None, digits: int = 3, signed: bool = False) -> str:
    """Format a number, or give a dash if it is undefined. Adding 0.0 turns -0.0 into 0.0."""
    if value is None or math.isnan(value):
        return "-"
    if isinstance(value, Worded):
        return value.words
    return f"{round(value, digits) + 0.0:{'+' if signed else ''}.{digits}f}"


def interval(low: float | None, high: float | None) -> str:
    return "" if number(low) == "-" else f"[{number(low)}, {number(high)}]"
