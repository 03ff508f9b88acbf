"""How much real text and junk counts as sound: `python -m benchmarks.soundness [FOLDER]`.

`--tuning` measures the half on which the thresholds were set, and `--show` prints each honest text
that is called unsound.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tabulate import tabulate

from benchmarks import soundness_corpus
from benchmarks.soundness_corpus import Corpus, Sample
from benchmarks.validation import default_folder
from ctg_tasks.core.settings import Settings
from ctg_tasks.scoring.judging import score_responses


def faults(samples: Sequence[Sample], english: bool = True) -> list[str | None]:
    """The fault of each sample, as a task finds it: empty if it is sound, and None if it would
    earn nothing in any case."""
    by_writer = defaultdict(list)
    for number, sample in enumerate(samples):
        by_writer[sample.writer].append(number)
    found: dict[int, str | None] = {}
    for writer, numbers in by_writer.items():
        items = [replace(samples[number].item, id=str(number)) for number in numbers]
        responses = [samples[number].response for number in numbers]
        # Without a writer, each answer stands alone, so that none is caught for being like another.
        size = len(items) if writer else 2
        for start in range(0, len(items), size):
            part = slice(start, start + size)
            settings = Settings(english=english)
            rows = score_responses(items[part], responses[part], settings, "partial_credit")
            found.update(zip(numbers[part], (row.verdict.fault for row in rows), strict=True))
    return [found[number] for number in range(len(samples))]


def share_sound(found: Sequence[str | None]) -> float:
    judged = [fault for fault in found if fault is not None]
    return judged.count("") / len(judged)


def _rows(corpus: Corpus, english: bool = True, show: bool = False) -> list[list[object]]:
    rows = []
    for name, samples in corpus.items():
        by_writer = defaultdict(list)
        for sample, fault in zip(samples, found := faults(samples, english), strict=True):
            by_writer[sample.writer].append(fault)
            if show and fault:
                print(f"{name}, {sample.writer}: {fault}: {sample.item.constraint.to_dict()}")
                print(f"    {sample.response[:1500]!r}")
        worst = min(by_writer, key=lambda writer: share_sound(by_writer[writer]))
        of_worst = f"{share_sound(by_writer[worst]):.1%} ({worst})" if len(by_writer) > 1 else ""
        rows.append([name, len(found) - found.count(None), f"{share_sound(found):.1%}", of_worst])
    return rows


def report(folder: Path, held_out: bool = True, show: bool = False) -> None:
    rows = [
        *_rows(soundness_corpus.strong_texts(folder, held_out), show=show),
        *_rows(soundness_corpus.sentences(folder, held_out), show=show),
        *_rows(soundness_corpus.other_languages(folder), english=False, show=show),
        *_rows(soundness_corpus.spoilt_stories(folder, held_out)),
        *_rows(soundness_corpus.spoilt_sentences(folder, held_out)),
    ]
    print(tabulate(rows, ["Text", "Answers", "Sound", "Worst model"], "github"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=default_folder())
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    report(options.folder, not options.tuning, options.show)
