"""Sentences that discuss the grammar that a relation task asks for."""

import re

from ctg_tasks.extraction.lines import Line, Request, without_spans
from ctg_tasks.text.matching import Span
from ctg_tasks.text.patterns import word_set
from ctg_tasks.text.words import has_word

_CHARACTERS_READ = 2000
_TERM = re.compile(
    r"\b(sentence|keyword|word|phrase|clause|modifier|dependen(?:cy|t)|relation(?:ship)?|subject"
    r"|conjunction|noun|verb|adjective|adverb|preposition|grammatical|punctuation)(?:s|al|ly)?\b"
)
_RELATIONS_WITH_EVERYDAY_NAMES = word_set("list compound marker object auxiliary punctuation")
_QUOTES_TO_DISCUSS = re.compile(rf'(?:sentence|phrase) "[^"]+" [a-z]|"{_TERM.pattern}\.?"')


def without_commentary(lines: list[Line], request: Request) -> list[Line]:
    """The lines without sentences on grammar, which hold the keywords but are no answer."""
    if not request.relation:
        return lines

    def commentary_in(line: Line) -> list[Span]:
        spans = line.sentences()
        return [span for span in spans if _is_commentary(line.text[slice(*span)], request)]

    return without_spans(lines, commentary_in)


def _is_commentary(sentence: str, request: Request) -> bool:
    """Whether a sentence has two terms of grammar, or one beside a quoted word.

    One term alone proves nothing, since each has an everyday sense too.
    """
    text, relation = sentence[:_CHARACTERS_READ].lower(), request.relation
    keywords = [word.lower() for word in request.keywords]
    quoted_keyword = "|".join(rf'"{re.escape(word)}[.,]?"' for word in keywords)
    rest, quoted = re.subn(quoted_keyword or "(?!)", "", text)  # "(?!)" never matches
    if quoted and not has_word(rest.replace(" and ", "")):  # only the quoted keywords
        return True
    asked = " ".join(keywords)  # a keyword is no evidence, even if it is a term
    terms = set(_TERM.findall(text)) - set(_TERM.findall(asked)) - {relation}
    if relation not in asked and re.search(rf"\b{relation}s?\b", text):
        if relation not in _RELATIONS_WITH_EVERYDAY_NAMES:
            return True
        terms.add(relation)
    return len(terms) >= (1 if quoted or _QUOTES_TO_DISCUSS.search(text) else 2)
