"""The public data that the checkers are measured on. It is not shipped. The folder holds:

commongen_dev.jsonl: CommonGen's dev sets with their crowd workers' sentences (Lin et al. 2020).
commongen_lite_outputs/, commongen_lite_published.tsv: CommonGen-Eval's outputs and scores.
ud_ewt/: UD English-EWT 2.10, train and dev (Silveira et al. 2014).
golden_rules_en.jsonl: the Golden Rules of pySBD and Kevin Dias's pragmatic_segmenter.
longform/: LLM stories and other prose from M-IFEval, and paragraphs from COLLIE.
extraction/: responses of 75 models from M-IFEval, COLLIE, creative-story-gen and NoveltyBench, of
    which 150 have model-labelled answers.
strong/: stories and essays of 12 models from slop-score, M-IFEval's responses with its verdicts,
    and model-written answers to our tasks.
refusals/: answers to XSTest's safe prompts, labelled by its annotators (Röttger et al. 2024).
"""

import argparse
import gzip
import json
import os
from pathlib import Path
from typing import Any


def default_folder() -> Path:
    """`validation/` beside the folder that `CTG_DATA_DIR` names."""
    return Path(os.environ.get("CTG_DATA_DIR") or "upstream").resolve().parent / "validation"


def folder_and_show(description: str | None) -> tuple[Path, bool]:
    """Read a benchmark's command line: `[FOLDER] [--show]`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, default=default_folder())
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    return options.folder, options.show


def records(path: Path) -> list[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
