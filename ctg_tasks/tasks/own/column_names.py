"""What a column of an item file is: a field, a near miss of one, or a tag."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from ctg_tasks.core.errors import CTGError
from ctg_tasks.tasks.own.rule_columns import RULE_COLUMNS

RULE_FIELDS = ("constraint", "kind", "match", *RULE_COLUMNS)
ITEM_FIELDS = ("id", "prompt", "system", "messages", "cluster")
TAG_PREFIX = "tag_"  # makes a tag of any column

_MIN, _MAX = "(?:min|minimum|atleast|fewest)", "(?:max|maximum|atmost|limit)"
_TERMS, _TO_SAY = "(?:words|terms|phrases|keywords)", "(?:say|use|mention|include|contain)"
_UNITS = {
    "words": "words?|length|len|chars|characters",
    "sentences": "sentences?|lines",
    "paragraphs": "paragraphs?",
}
# What people call a field when they do not know its name, written without spaces.
_OTHER_NAMES = {
    "prompt": "question|query|input|request|instructions?|(?:user|customer)?(?:message|prompt)"
    "|user(?:input|query|question)",
    "messages": "(?:chat|conversation|message|dialog(?:ue)?)?history|conversations?|dialog(?:ue)?"
    "|chat|context|transcript|msgs|(?:earlier|previous|prior|chat)(?:turns|messages)|turns",
    "system": "(?:system|sys|developer)(?:prompt|message|msg|instructions?)|sys|developer",
    "banned": "(?:must(?:not|nt|never)|should(?:not|nt)|banned|forbidden).*|(?:block|black|deny|ban"
    f")list|(?:ban|avoid|excluded?|prohibited|disallowed|notallowed){_TERMS}?|{_TERMS}toavoid"
    f"|(?:never|donot|dont|cannot|cant|{_TERMS}?notto){_TO_SAY}",
    "must_any": "(?:must.*)?(?:any|one)of|must.+any",
    "must": f"must.+|(?:required?|includes?|contains?|(?:should|always|hasto){_TO_SAY}){_TERMS}?"
    f"|{_TERMS}to{_TO_SAY}|expected{_TERMS}|keywords?|words|rules?",
    "constraint": "(?:starts?|begins?|ends?|opens?|closes?)with|regexp?",
    "match": "exact|(?:exact|ignore|match)case|casesensitive|matching|match(?:type|mode)",
    **{
        f"{name}_{units}": f"{end}(?:{unit})(?:count)?|(?:{unit})(?:count)?{end}"
        for name, end in (("min", _MIN), ("max", _MAX))
        for units, unit in _UNITS.items()
    },
}
# Spelt much like "banned", "cluster" or "messages", but no mistake.
_ORDINARY = re.compile("banner|customer|(?!cluster).+_id")
# One wrong letter in six gives 0.83, and "match" against "batch" 0.8.
_SIMILAR_SPELLING = 0.82


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


_BY_LETTERS = {_letters(name): name for name in (*RULE_FIELDS, *ITEM_FIELDS)}


@lru_cache(maxsize=1024)
def field_name(column: str) -> str:
    """A field's own spelling for "Max. words" or "maxWords", and any other column as it is."""
    return _BY_LETTERS.get(_letters(column), column)


@lru_cache(maxsize=1024)
def near_miss(column: str, fields: tuple[str, ...], by_meaning: bool = True) -> str | None:
    """The one of `fields` that an unknown column misspells or, `by_meaning`, is a name for."""
    letters = _letters(column)
    if column.startswith(TAG_PREFIX) or letters in _BY_LETTERS or _ORDINARY.fullmatch(column):
        return None
    for field, pattern in _OTHER_NAMES.items():
        if by_meaning and field in fields and re.fullmatch(pattern, letters):
            return field
    likeness = {field: _likeness(letters, _letters(field)) for field in fields}
    nearest = max(fields, key=likeness.__getitem__)
    return nearest if likeness[nearest] >= _SIMILAR_SPELLING else None


def unknown_column(where: str, column: str, meant: str) -> CTGError:
    remedy = f'To keep it as a tag, name it "{TAG_PREFIX}{column}".'
    return CTGError(f'{where}: unknown column "{column}". Did you mean "{meant}"? {remedy}')


def _likeness(one: str, other: str) -> float:
    has_swapped_letters = len(one) > 3 and one[0] == other[0] and sorted(one) == sorted(other)
    return 1.0 if has_swapped_letters else SequenceMatcher(None, one, other).ratio()
