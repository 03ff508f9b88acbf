"""Sentences that discuss the grammar that a relation task asks for."""

import re

from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.text.words import has_word

_ENOUGH = 2
_CHARACTERS_READ = 2000
# Each has an everyday sense too, so it takes two, or one beside a mention.
_TERM = re.compile(
    r"\b(sentence|keyword|word|phrase|clause|modifier|dependen(?:cy|t)|relation(?:ship)?|subject"
    r"|conjunction|noun|verb|adjective|adverb|preposition|grammatical|punctuation)(?:s|al|ly)?\b"
)
_EVERYDAY_NAMES = frozenset({"list", "compound", "marker", "object", "auxiliary", "punctuation"})
_DISCUSSES = re.compile(rf'(?:sentence|phrase) "[^"]+" [a-z]|"{_TERM.pattern}\.?"')


def without_commentary(lines: list[Line], request: Request) -> list[Line]:
    """Such a sentence holds the keywords, and often their relation, but is no answer."""
    if not request.relation:
        return lines
    kept = [
        line.without(s for s in line.sentences() if _is_commentary(line.text[slice(*s)], request))
        for line in lines
    ]
    return lines if kept == lines else [line for line in kept if has_word(line.text)]


def _is_commentary(sentence: str, request: Request) -> bool:
    text, name = sentence[:_CHARACTERS_READ].lower(), request.relation
    words = [word.lower() for word in request.keywords]
    quoted = "|".join(rf'"{re.escape(word)}[.,]?"' for word in words)
    rest, mentioned = re.subn(quoted or "(?!)", "", text)
    if mentioned and not has_word(rest.replace(" and ", "")):
        return True
    mentions = mentioned > 0 or _DISCUSSES.search(text) is not None
    asked = " ".join(words)
    terms = set(_TERM.findall(text)) - set(_TERM.findall(asked))
    is_named = name not in asked and re.search(rf"\b{name}s?\b", text) is not None
    evidence = len(terms - {name}) + is_named * (1 if name in _EVERYDAY_NAMES else _ENOUGH)
    return evidence + (evidence > 0 and mentions) >= _ENOUGH
