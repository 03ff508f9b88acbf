"""Keyword matching, against crowd workers' sentences and CommonGen-Eval's published figures."""

import csv
from dataclasses import dataclass
from pathlib import Path

from scipy.stats import spearmanr

from benchmarks.validation import records
from ctg_tasks.core.verdict import UNUSABLE_FLAGS
from ctg_tasks.extraction.reading import read


@dataclass(frozen=True)
class HumanCoverage:
    sentences: int
    covered: int
    unusable: int


@dataclass(frozen=True)
class ModelCoverage:
    model: str
    ours: float
    published: float
    unusable: int


def judge(response: str, concepts: list[str]) -> tuple[bool, bool]:
    """Whether a response covers its concepts, and whether it has no usable answer."""
    text = read(response, one_sentence=True, keywords=concepts)
    unusable = bool(text.flags & UNUSABLE_FLAGS)
    return not unusable and all(text.find(concept) for concept in concepts), unusable


def human_coverage(folder: Path) -> HumanCoverage:
    results = [
        judge(sentence, record["concepts"])
        for record in records(folder / "commongen_dev.jsonl")
        for sentence in record["references"]
    ]
    covered, unusable = map(sum, zip(*results, strict=True))
    return HumanCoverage(len(results), covered, unusable)


def model_coverage(folder: Path) -> list[ModelCoverage]:
    rows = []
    with (folder / "commongen_lite_published.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            outputs = records(folder / "commongen_lite_outputs" / f"{row['model']}.jsonl")
            results = [judge(record["output"], record["concepts"]) for record in outputs]
            covered, unusable = map(sum, zip(*results, strict=True))
            share = 100 * covered / len(results)
            rows.append(ModelCoverage(row["model"], share, float(row["published_cover"]), unusable))
    return rows


def rank_correlation(rows: list[ModelCoverage]) -> float:
    return float(spearmanr([row.ours for row in rows], [row.published for row in rows]).statistic)


def spacy_disagreements(folder: Path) -> tuple[int, list[tuple[bool, str, str]]]:
    """The number of checks, and (we found it, concept, answer) where spaCy's lemmas differ."""
    import spacy

    pairs = [
        (record["concepts"], read(record["output"], one_sentence=True, keywords=record["concepts"]))
        for path in sorted((folder / "commongen_lite_outputs").glob("*.jsonl"))
        for record in records(path)
    ]
    pipeline = spacy.load("en_core_web_sm", disable=["parser", "ner"])
    documents = pipeline.pipe(text.answer for _, text in pairs)
    differences = []
    for (concepts, text), document in zip(pairs, documents, strict=True):
        lemmas = {token.lemma_.lower() for token in document}
        for concept in concepts:
            found = bool(text.find(concept))
            if found != (concept in lemmas):
                differences.append((found, concept, text.answer))
    return sum(len(concepts) for concepts, _ in pairs), differences


def report(folder: Path) -> None:
    human = human_coverage(folder)
    print(
        f"Human sentences that cover their concepts: {human.covered} of {human.sentences} "
        f"({human.covered / human.sentences:.2%}); taken for unusable: {human.unusable}"
    )
    rows = model_coverage(folder)
    for row in rows:
        print(
            f"  {row.model:28} all_covered {row.ours:6.2f}  published {row.published:6.2f}  "
            f"difference {row.ours - row.published:+5.2f}  unusable {row.unusable}"
        )
    print(f"Rank correlation with the published figures: {rank_correlation(rows):.3f}")
    checks, differences = spacy_disagreements(folder)
    only_ours = sum(found for found, _, _ in differences)
    print(
        f"Of {checks} keyword checks on those outputs, only we find {only_ours}, "
        f"and only spaCy's lemmas find {len(differences) - only_ours}"
    )
