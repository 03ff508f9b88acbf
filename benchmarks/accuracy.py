"""Every accuracy figure: `python -m benchmarks.accuracy [VALIDATION_FOLDER]`."""

import argparse
from pathlib import Path

from benchmarks import (
    extraction,
    gaming,
    keywords,
    m_ifeval,
    refusals,
    sentences,
    soundness,
    stories,
)
from benchmarks.validation import default_folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=default_folder())
    folder = parser.parse_args().folder.resolve()
    if not (folder / "commongen_dev.jsonl").exists():
        parser.error(f"{folder} does not hold the validation data; see docs/accuracy.md")
    for part in (keywords, sentences, extraction, stories, refusals, m_ifeval, soundness):
        print(f"\n== {part.__name__.rpartition('.')[2].capitalize()}")
        part.report(folder)
    print("\n== Gaming")
    gaming.report()


if __name__ == "__main__":
    main()
