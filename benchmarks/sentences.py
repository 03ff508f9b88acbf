"""Sentence boundaries, against UD English-EWT and the Golden Rules."""

import gzip
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.validation import records
from ctg_tasks.extraction.reading import read


@dataclass(frozen=True)
class Boundaries:
    paragraphs: int
    right: int
    found: int
    gold: int

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.found + self.gold)


def ewt_paragraphs(path: Path) -> Iterator[list[str]]:
    """Each paragraph of a CoNLL-U file, as its sentences."""
    paragraph: list[str] = []
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            if line.startswith(("# newpar", "# newdoc")) and paragraph:
                yield paragraph
                paragraph = []
            elif line.startswith("# text = "):
                paragraph.append(line.removeprefix("# text = ").strip())
    yield paragraph


def is_ordinary(sentence: str) -> bool:
    """Starts with a capital and ends with closing punctuation, quotes and brackets aside."""
    return sentence.lstrip("\"'“‘([")[:1].isupper() and sentence.rstrip("\"'”’)]")[-1:] in tuple(
        ".!?"
    )


def boundaries(text: str, sentences: list[str]) -> tuple[set[int], set[int]]:
    """Our boundaries inside a text and the gold ones, each as the letters and digits before it."""
    reading = read(text)
    ours = {_size(text[: reading.raw_span(*sentence)[1]]) for sentence in reading.sentences}
    gold = {_size("".join(sentences[:count])) for count in range(len(sentences))}
    edges = {0, _size(text)}
    return ours - edges, gold - edges


def _size(text: str) -> int:
    return sum(character.isalnum() for character in text)


def score_ewt(path: Path, *, ordinary_only: bool = True) -> Boundaries:
    pairs = [
        boundaries(" ".join(paragraph), paragraph)
        for paragraph in ewt_paragraphs(path)
        if not ordinary_only or all(map(is_ordinary, paragraph))
    ]
    return Boundaries(
        len(pairs),
        sum(len(ours & gold) for ours, gold in pairs),
        sum(len(ours) for ours, _ in pairs),
        sum(len(gold) for _, gold in pairs),
    )


def golden_rules(folder: Path) -> dict[int, bool]:
    """Whether each rule's boundaries are found exactly."""
    results = {}
    for rule in records(folder / "golden_rules_en.jsonl"):
        ours, gold = boundaries(rule["text"], rule["sentences"])
        results[rule["id"]] = ours == gold
    return results


def report(folder: Path) -> None:
    splits = {
        "train": folder / "ud_ewt" / "en_ewt-ud-train.conllu.gz",
        "dev": folder / "ud_ewt" / "en_ewt-ud-dev.conllu.gz",
        "test": folder.parent / "upstream" / "en_ewt-ud-test.conllu",
    }
    for name, path in splits.items():
        if not path.exists():
            print(f"EWT {name}: {path} is missing")
            continue
        ordinary, every = score_ewt(path), score_ewt(path, ordinary_only=False)
        print(
            f"EWT {name}: boundary F1 {ordinary.f1:.4f} on {ordinary.paragraphs} ordinary "
            f"paragraphs ({ordinary.gold} boundaries); {every.f1:.4f} on all {every.paragraphs}"
        )
    rules = golden_rules(folder)
    missed = [number for number, right in rules.items() if not right]
    print(f"Golden Rules: {len(rules) - len(missed)} of {len(rules)}; missed: {missed}")
