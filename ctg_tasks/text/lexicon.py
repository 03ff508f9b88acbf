"""lemminflect's dictionary, read from its files: importing it would load spaCy and torch."""

import gzip
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

_POS_OF_TAG = {"NN": "NOUN", "VB": "VERB", "JJ": "ADJ", "RB": "ADV"}
# lemminflect keeps these forms in its code, not in its tables.
_BE = frozenset({"be", "am", "are", "is", "was", "were", "being", "been"})


def inflections(lemma: str) -> dict[str, frozenset[str]]:
    """A headword's forms, itself included, by part of speech; empty for any other word."""
    if lemma == "be":
        return {"VERB": _BE}
    found: dict[str, set[str]] = {}
    for category, *slots in _rows("infl_lu.csv.gz", lemma):
        spellings = {form.lower() for slot in slots for form in slot.split("/") if form}
        found.setdefault(category.upper(), {lemma}).update(spellings)
    for tag, form in _rows("infl_overrides.csv", lemma):
        # Overrides came from a tagger: those in a new part of speech are noise (din, diner).
        found.get(_POS_OF_TAG[tag[:2]], set()).add(form)
    return {pos: frozenset(spellings) for pos, spellings in found.items()}


def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """The headwords that a word is a form of, by part of speech."""
    rows = _rows("lemma_lu.csv.gz", word)
    return {category.upper(): tuple(spellings.lower().split("/")) for category, spellings in rows}


@lru_cache(maxsize=1024)
def is_past(word: str) -> bool:
    """Whether a word can be a verb's past tense or past participle."""
    is_inflected = any(lemma != word for lemma in lemmas(word).get("VERB", ()))
    return word == "was" or (is_inflected and not word.endswith(("s", "ing", "are", "am")))


def reader_versions() -> dict[str, str]:
    """The versions of the third-party packages that decide how a response is read."""
    from importlib.metadata import version

    return {name: version(name) for name in ("lemminflect", "breame")}


def _rows(table: str, word: str) -> Iterator[list[str]]:
    """Yield a word's rows of a CSV table. Bisecting its lines spares parsing the whole table."""
    if "," in word:
        return
    lines, prefix = _sorted_lines(table), word + ","
    index = bisect_left(lines, prefix)
    while index < len(lines) and lines[index].startswith(prefix):
        yield lines[index].split(",")[1:]
        index += 1


@cache
def _sorted_lines(table: str) -> list[str]:
    spec = find_spec("lemminflect")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("keywords cannot be matched: run `pip install lemminflect`")
    data = (Path(spec.origin).parent / "resources" / table).read_bytes()
    return sorted((gzip.decompress(data) if table.endswith(".gz") else data).decode().splitlines())
