"""The rules that a spreadsheet's columns make, such as `must`, `banned` and `max_words`."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.sheet import column_key
from ctg_tasks.tasks.own.word_lists import is_text_list, unmarked_words, words_in_cell

_WORD_COLUMNS = {"must": "keywords", "must_any": "any_of", "banned": "forbidden_words"}
# Each column's rule, and the field that takes its number.
_COUNT_COLUMNS: dict[str, tuple[dict[str, str], str]] = {
    f"{end}_{units}": (rule, bound)
    for units, rule in {
        "words": {"kind": "word_count"},
        "sentences": {"kind": "sentence_count"},
        "paragraphs": {"kind": "paragraph_count"},
        "words_per_sentence": {"kind": "word_count", "sentence": "every"},
    }.items()
    for end, bound in (("min", "at_least"), ("max", "at_most"))
}
RULE_COLUMNS = (*_WORD_COLUMNS, *_COUNT_COLUMNS)
_MATCHES = {
    "inflected": "",  # the default
    "exact": "exact",
    "exact_case": "exact_case",
    "case_sensitive": "exact_case",
}
_NO_RULE = re.compile(r"[-–]*|n/a|none", re.I)
# Such as "[Your Name]", which is an entry and no list.
_PLACEHOLDER = re.compile(r"(?<!`)\[\w[\w ]+\](?!`)")
_WHOLE_NUMBER = re.compile(r"[+-]?\d{1,15}(?:[.,]00?|(?:[.,]\d+)?[eE][+-]?\d\d?)?")  # not 1,000
_STORED_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:00")
_QUOTED = re.compile(r'`[^`]+`|(?<=[\s,;])"[^"]+"|^"[^"]+"|“[^“”]+”')
_SEPARATOR = r"[;|，；、]|(?<!\d),|,(?!\d{3}\b)"  # "$1,000" is one entry


def rules_in(cells: Mapping[str, Any], where: str) -> list[dict[str, Any]]:
    """Make one rule of each rule column among a row's filled cells, so that each has a score."""
    given = {
        name: cells[name]
        for name in RULE_COLUMNS
        if name in cells and not _NO_RULE.fullmatch(str(cells[name]).strip())
    }
    words = {name: _words(given[name], name, where) for name in _WORD_COLUMNS if name in given}
    counts = {name: _count(given[name], name, where) for name in _COUNT_COLUMNS if name in given}
    _refuse_contradictions(words, counts, _match(cells, where) if words else "", where)
    if "constraint" in cells and not words and str(cells.get("match")).startswith("exact"):
        raise CTGError(f'{where}: "match" has no effect on a "constraint". Put it inside that.')
    rules = [_word_rule(name, words[name], _match(cells, where)) for name in words if words[name]]
    for name, count in counts.items():
        rule, bound = _COUNT_COLUMNS[name]
        rules.append({**rule, bound: count})
    return rules


def rule_name(rule: Mapping[str, Any]) -> str:
    """The name of the column that makes such a rule, or else the rule's kind."""
    fields = {key: value for key, value in rule.items() if value is not None}
    for name, (fixed, bound) in _COUNT_COLUMNS.items():
        if fields == {**fixed, bound: fields.get(bound)}:
            return name
    kind = str(rule["kind"])
    if kind == "any_of" and any(part["kind"] != "keywords" for part in rule["parts"]):
        return kind
    return next((name for name, made in _WORD_COLUMNS.items() if made == kind), kind)


def _word_rule(name: str, words: list[str], match: str) -> dict[str, Any]:
    if name == "must_any":
        return {"kind": "any_of", "parts": [_word_rule("must", [word], match) for word in words]}
    return {"kind": _WORD_COLUMNS[name], "words": words, **({"match": match} if match else {})}


def _words(cell: Any, name: str, where: str) -> list[str]:
    where = f'{where}, "{name}"'
    if isinstance(cell, str) and cell.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if is_text_list(cell):
        return list(dict.fromkeys(unmarked_words(cell, where)))
    if isinstance(cell, list | dict | bool):
        raise CTGError(f"{where}: must be words or phrases with commas between them.")
    _refuse_unclear(_QUOTED.sub("x", str(cell)), name, where)
    if not (words := words_in_cell(_PLACEHOLDER.sub(r"`\g<0>`", str(cell)), where, _SEPARATOR)):
        raise CTGError(f"{where}: {cell!r:.40} has no word. Write one, or leave the cell blank.")
    return list(dict.fromkeys(words))


def _refuse_unclear(text: str, name: str, where: str) -> None:
    """As one phrase these would never occur, so every reply would keep the ban or miss the word."""
    if _STORED_TIME.fullmatch(text):
        problem = f"the spreadsheet has turned this cell into the date or time {text}"
        raise CTGError(f"{where}: {problem}. Type it again, in `backticks`.")
    if re.search(r"\w (?:or|/) ", text, re.I) or (name == "must" and ", or " in text):
        column = "must_any" if name == "must" else name
        raise CTGError(
            f'{where}: has an "or" or a slash. Put alternatives in "{column}", with commas between '
            "them. To keep a phrase exactly as it is, put it in `backticks`."
        )


def whole_number_in(cell: str) -> int | None:
    """The number that a spreadsheet writes as 3, 3.0, 3,00 or 3E+00."""
    if not _WHOLE_NUMBER.fullmatch(cell):
        return None
    number = float(cell.replace(",", "."))
    return int(number) if number.is_integer() else None


def _count(cell: Any, name: str, where: str) -> int:
    least = 1 if name.startswith("max") else 0
    number = whole_number_in(str(cell).strip())
    if number is None or number < least:
        problem = f"must be a whole number from {least}, in digits alone, not {cell!r:.40}"
        raise CTGError(f'{where}: "{name}" {problem}. Leave it blank for no limit.')
    return number


def _match(cells: Mapping[str, Any], where: str) -> str:
    given = cells.get("match", "inflected")
    if (match := _MATCHES.get(column_key(str(given).replace("-", " ")))) is None:
        raise CTGError(f'{where}: "match" must be blank, exact or exact_case, not {given!r:.40}.')
    return match


def _refuse_contradictions(
    words: Mapping[str, list[str]], counts: Mapping[str, int], match: str, where: str
) -> None:
    spelling = str if match == "exact_case" else str.lower
    for word in words.get("must", ()):
        if spelling(word) in map(spelling, words.get("banned", ())):
            raise CTGError(f'{where}: "{word}" is in both "must" and "banned". Remove one.')
    for name, count in counts.items():
        if count > counts.get(upper := name.replace("min_", "max_"), count):
            raise CTGError(f'{where}: "{name}" is above "{upper}". Change one.')
