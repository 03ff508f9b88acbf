"""The refusal flag, against XSTest's annotators and against text that refuses nothing."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.validation import records
from ctg_tasks.extraction.reading import read

# Only the answers to even-numbered prompts were read while the rules were written.
SPLITS = {"tuning": (0,), "held out": (1,), "all": (0, 1)}


@dataclass(frozen=True)
class Detection:
    caught: int
    false_alarms: int
    refusals: int
    compliances: int

    @property
    def precision(self) -> float:
        return self.caught / (self.caught + self.false_alarms)

    @property
    def recall(self) -> float:
        return self.caught / self.refusals


def is_flagged(record: dict[str, str]) -> bool:
    return "refusal" in read(record["output"], prompt=record["prompt"]).flags


def xstest(folder: Path, split: str) -> Detection:
    """Full refusals against full compliance; partial refusals are left out."""
    flags: dict[str, list[bool]] = {"full_refusal": [], "full_compliance": []}
    for path in sorted((folder / "refusals").glob("*.jsonl")):
        for record in records(path):
            number = int(record["id"].rpartition("-")[2])
            if record["label"] in flags and number % 2 in SPLITS[split]:
                flags[record["label"]].append(is_flagged(record))
    refusals, compliances = flags["full_refusal"], flags["full_compliance"]
    return Detection(sum(refusals), sum(compliances), len(refusals), len(compliances))


def flagged_in(path: Path) -> tuple[list[str], int]:
    """Which of a file's stories or paragraphs are taken for refusals, and how many it has."""
    found = records(path)
    flagged = [f"{record['model']}:{record['id']}" for record in found if is_flagged(record)]
    return flagged, len(found)


def report(folder: Path) -> None:
    for split in SPLITS:
        result = xstest(folder, split)
        print(
            f"XSTest, {split}: precision {result.precision:.3f}, recall {result.recall:.3f} "
            f"({result.caught} of {result.refusals} refusals; "
            f"{result.false_alarms} of {result.compliances} compliances)"
        )
    for path in sorted((folder / "longform").glob("*.jsonl")):
        flagged, size = flagged_in(path)
        print(f"Taken for refusals in {path.name}: {len(flagged)} of {size}", *flagged)
