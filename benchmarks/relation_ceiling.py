"""What the relation checker scores when each response is the triplet's own gold sentence.

python -m benchmarks.relation_ceiling [--parser NAME] [--treebank FILE | --builtin | --write]
"""

import argparse
import json
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from ctg_tasks.constraints.checking import judge
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.io.downloads import EWT_TEST, fetch
from ctg_tasks.tasks.shipped.commongen import BUILTIN
from ctg_tasks.tasks.shipped.relations import (
    DEFAULT_SEED,
    RELATIONS,
    TRUSTED_CEILING,
    Triplet,
    builtin_triplets,
    draw_triplets,
)

CEILINGS_FILE = BUILTIN / "relation_ceilings.json"


@dataclass(frozen=True)
class Ceiling:
    """Rates over triplets. `other` is how often a benchmark label that is not gold passes."""

    wc: float
    uc: float
    lc: float
    other: float


def measure(triplets: Iterable[Triplet], parser: str = DEFAULT_PARSER) -> dict[str, Ceiling]:
    """The ceiling of each relation, by the path that a model's response takes."""
    triplets = list(triplets)
    prompts = [triplet.constraint.prompt() for triplet in triplets]
    sentences = [triplet.sentence for triplet in triplets]
    constraints = [triplet.constraint for triplet in triplets]
    judged = judge(constraints, sentences, prompts, parser=parser)
    rows: dict[str, list[Ceiling]] = {}
    for constraint, (text, verdict) in zip(constraints, judged, strict=True):
        # No label can pass where there is no arc.
        others = set(RELATIONS) - {constraint.relation} if verdict.measured["uc"] else ()
        trials = (constraint.model_copy(update={"relation": other}) for other in others)
        row = Ceiling(**verdict.measured, other=any(trial.check(text).passed for trial in trials))
        rows.setdefault(constraint.relation, []).append(row)
    return {relation: mean(found) for relation, found in rows.items()}


def mean(ceilings: Iterable[Ceiling]) -> Ceiling:
    return Ceiling(*map(fmean, zip(*map(astuple, ceilings), strict=True)))


def table(ceilings: dict[str, Ceiling]) -> str:
    rows = [
        [name, *astuple(ceiling), "too low to trust" if ceiling.lc < TRUSTED_CEILING else ""]
        for name, ceiling in [*ceilings.items(), ("mean", mean(ceilings.values()))]
    ]
    return tabulate(rows, ["relation", "wc", "uc", "lc", "other label", ""], floatfmt=".3f")


def write(parser: str, ceilings: dict[str, Ceiling]) -> None:
    recorded = json.loads(CEILINGS_FILE.read_text("utf-8"))
    recorded[parser] = {relation: round(ceiling.lc, 2) for relation, ceiling in ceilings.items()}
    CEILINGS_FILE.write_text(json.dumps(recorded, indent=2, sort_keys=True) + "\n", "utf-8")


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--parser", default=DEFAULT_PARSER, help="a spaCy pipeline's name or folder")
    cli.add_argument("--seed", type=int, default=DEFAULT_SEED, help="another draw of triplets")
    source = cli.add_mutually_exclusive_group()
    source.add_argument("--treebank", type=Path, help="a CoNLL-U file, not EWT's test split")
    source.add_argument("--builtin", action="store_true", help="the built-in triplets")
    source.add_argument("--write", action="store_true", help=f"update {CEILINGS_FILE.name}")
    options = cli.parse_args()
    if options.write and (options.seed != DEFAULT_SEED or not options.parser.isidentifier()):
        cli.error("--write records an installed pipeline on the default seed only")
    try:
        if options.builtin:
            triplets = builtin_triplets()
        else:
            drawn = draw_triplets(options.treebank or fetch(EWT_TEST), options.seed)
            triplets = [triplet for found in drawn.values() for triplet in found]
        ceilings = measure(triplets, options.parser)
    except (CTGError, OSError) as error:
        cli.error(str(error))
    print(table(ceilings))
    if options.write:
        write(options.parser, ceilings)


if __name__ == "__main__":
    main()
