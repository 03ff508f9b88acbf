"""Concept sets: CommonGen's, and the project's own."""

import json
from dataclasses import dataclass
from pathlib import Path

from ctg_tasks.suites import downloads

BUILTIN = Path(__file__).parent / "builtin"


@dataclass(frozen=True)
class ConceptSet:
    """`pos` has N or V for each of the `words`."""

    words: tuple[str, ...]
    pos: str

    @property
    def name(self) -> str:
        return "+".join(sorted(self.words))

    @property
    def composition(self) -> str:
        return "".join(sorted(self.pos))

    def arranged(self, order: tuple[int, ...]) -> "ConceptSet":
        words = tuple([self.words[index] for index in order])
        return ConceptSet(words, "".join([self.pos[index] for index in order]))


def commongen_test() -> list[ConceptSet]:
    """The 1,497 test sets. The files repeat each set once for every hidden reference."""
    word_lines, tag_lines = (
        downloads.fetch(file).read_text(encoding="utf-8").splitlines()
        for file in (downloads.COMMONGEN_WORDS, downloads.COMMONGEN_TAGS)
    )
    sets = []
    for word_line, tag_line in dict.fromkeys(zip(word_lines, tag_lines, strict=True)):
        tags: dict[str, list[str]] = {}
        for concept in tag_line.strip().split("#"):
            tags.setdefault(concept[:-2], []).append(concept[-1])
        words = tuple(word_line.split())
        sets.append(ConceptSet(words, "".join(tags[word].pop(0) for word in words)))
    return sets


def commongen_lite() -> list[ConceptSet]:
    """The 192 sets of four concepts."""
    entries = json.loads(downloads.fetch(downloads.COMMONGEN_LITE).read_bytes())
    return [
        ConceptSet(tuple(tagged[:-2] for tagged in concepts), "".join(c[-1] for c in concepts))
        for concepts in (entry["concept_set"] for entry in entries)
        if len(concepts) == 4
    ]


def builtin_sets() -> list[ConceptSet]:
    """The 100 model-written sets. Compositions rotate, so that any prefix is stratified."""
    lines = (BUILTIN / "concept_sets.jsonl").read_text(encoding="utf-8").splitlines()
    return [ConceptSet(tuple(row["concepts"]), row["pos"]) for row in map(json.loads, lines)]
