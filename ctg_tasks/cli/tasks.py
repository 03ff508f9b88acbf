"""`ctg tasks`, `ctg setup` and `ctg new`."""

import os
import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.padding import Padding
from rich.text import Text

from ctg_tasks.analysis.cost import DETECTS_LEGEND, Cost, cost_of
from ctg_tasks.cli.options import IncludePaths, Metadata, key_values
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import Settings
from ctg_tasks.io import downloads
from ctg_tasks.metrics.catalog import NEURAL
from ctg_tasks.output.terminal import console, plain, say
from ctg_tasks.parsing.pipelines import install_parser
from ctg_tasks.scoring.signature import neural_model, prepare
from ctg_tasks.soundness.english import english_test_identity, load_english_test
from ctg_tasks.tasks.catalog import Catalog, is_shipped, write_starter
from ctg_tasks.tasks.shipped.commongen import FLAN
from ctg_tasks.tasks.suite import preview


def tasks(
    names: Annotated[
        list[str] | None, typer.Argument(help="Only these, or a suite's file.")
    ] = None,
    include_path: IncludePaths = None,
) -> None:
    """List the tasks, with their sizes and an example prompt."""
    catalog = Catalog(include_path or ())
    out = console()
    chosen = catalog.names(names) if names else sorted(catalog.files)
    costs = {}
    for definition in sorted(catalog.definitions(chosen), key=lambda task: task.name):
        if not is_shipped(definition):
            prepare(definition, Settings())  # listing a team's own suite also checks it
        suite, needs_download = preview(definition)
        costs[suite.name] = cost_of(suite.items, suite.limits, suite.samples)
        out.print(_heading(suite.name, costs[suite.name]))
        download = "Needs a download" if needs_download else ""
        if about := ". ".join(filter(None, [definition.suite.description, download])):
            out.print(Padding.indent(plain(about), 2))
        for turn in suite.items[0].conversation:
            out.print(Padding.indent(plain(turn.content, "dim"), 4))
    for name in chosen:
        if (members := catalog.members(name)) is not None:
            total = Cost.of_all([costs[task.name] for task in catalog.definitions(name)])
            out.print(_heading(name, total))
            out.print(Padding.indent(plain(f"Group of {', '.join(members)}"), 2))
    out.print(plain(f"\n{DETECTS_LEGEND}", "dim"))


def _heading(name: str, cost: Cost) -> Text:
    size = f"{cost.prompts:,} prompts, up to {cost.tokens:,} tokens, detects {cost.detects}"
    return plain(name, "bold") + plain(f"  {size}")


def setup(
    data: Annotated[bool, typer.Option(help="Fetch the benchmark data.")] = True,
    parser: Annotated[bool, typer.Option(help="Install the parser for the relation tasks.")] = True,
    neural: Annotated[
        bool, typer.Option("--neural", help="Also fetch the perplexity and BLEURT models (7 GB).")
    ] = False,
    data_dir: Annotated[
        Path | None, typer.Option(help="Put the data in this folder, for use as CTG_DATA_DIR.")
    ] = None,
    metadata: Metadata = None,
) -> None:
    """Fetch everything now, for a machine with no network."""
    settings = Settings.from_metadata(key_values(metadata, "--metadata"), only_ours=True)
    folder = data_dir or os.environ.get("CTG_DATA_DIR")
    steps: list[Callable[[], object]] = []
    if data:
        files = list(downloads.DATA_FILES)
        if settings.templates == FLAN:
            files.append(downloads.FLAN_TEMPLATES)
        if folder:
            steps += [partial(downloads.fetch_into, file, Path(folder)) for file in files]
        else:
            steps += [partial(downloads.fetch, file) for file in files]
    if settings.english:
        steps.append(_fetch_english_test)
    if parser:
        steps.append(partial(install_parser, settings.parser))
    if neural:
        steps += [partial(neural_model, metric, settings) for metric in NEURAL]
    failed = 0
    for step in steps:
        try:
            say(f"Ready: {step()}")
        except CTGError as error:
            failed += 1
            say(f"Failed: {error}")
    if failed:
        raise CTGError(f"{failed} of {len(steps)} steps failed.")


def _fetch_english_test() -> str:
    load_english_test()
    return english_test_identity()


def new(
    name: Annotated[str, typer.Argument(help="The task's name.")],
    folder: Annotated[Path, typer.Option("--folder", "-o", help="Where to write it.")] = Path(),
) -> None:
    """Write a task of your own (a suite), as a file to edit."""
    path = write_starter(folder / name)
    file, where = shlex.quote(str(path)), shlex.quote(str(path.parent))
    print(f"Wrote {path}\nCheck it:  ctg tasks {file}\nRun it:    ctg run MODEL --tasks {file}")
    print(f"Or:        lm_eval --include_path {where} --tasks {path.stem} ...")
