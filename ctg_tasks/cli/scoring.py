"""`ctg rescore`, `ctg export` and `ctg score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ctg_tasks import results
from ctg_tasks.cli.options import (
    Format,
    IncludePaths,
    Limit,
    Metadata,
    Shots,
    TableOrJson,
    Tasks,
    key_values,
    settings_of,
)
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.io.files import WORKBOOK_SUFFIXES
from ctg_tasks.output.tables import cell, figure_fields
from ctg_tasks.output.terminal import console, emit, say, table

Output = Annotated[Path | None, typer.Option("--output", "-o", help="Where to write it.")]


def rescore(
    run: Annotated[Path, typer.Argument(help="An output folder or results file of lm-eval.")],
    output: Output = None,
    neural: Annotated[bool, typer.Option("--neural", help="Add perplexity and pBLEURT.")] = False,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Score saved generations again, without a model, into a new folder."""
    settings = key_values(metadata, "--metadata")
    folder = results.rescore(
        run, output, settings=settings, neural=neural, include_path=include_path or ()
    )
    print(folder)


def export(
    tasks: Tasks,
    output: Output = None,
    limit: Limit = None,
    num_fewshot: Shots = None,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Write the prompts as JSON Lines, to generate from elsewhere."""
    settings = settings_of(metadata, num_fewshot)
    if output is not None and output.suffix.lower() in (".csv", ".tsv", *WORKBOOK_SUFFIXES):
        raise CTGError(f"{output}: an export is JSON Lines. Name it {output.stem}.jsonl.")
    rows = results.export(tasks, limit=limit, settings=settings, include_path=include_path or ())
    if output is not None and output.is_file() and not _is_export(output, set(rows[0])):
        raise CTGError(
            f"{output}: holds more than exported prompts, and was kept. Name a new file."
        )
    emit("".join([json.dumps(row) + "\n" for row in rows]), output)


def _is_export(path: Path, columns: set[str]) -> bool:
    """Responses are often added to the exported file itself."""
    try:
        with path.open("rb") as file:
            return all(json.loads(line).keys() == columns for line in file if line.strip())
    except (OSError, ValueError, AttributeError, RecursionError):
        return False


def score(
    tasks: Tasks,
    file: Annotated[Path, typer.Argument(help="JSON Lines or CSV with `id` and `response`.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder to save the run in.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Its name; else the file's path.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="Accept missing ids.")] = False,
    format: Format = TableOrJson.table,
    num_fewshot: Shots = None,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Score responses that were generated elsewhere."""
    scores = results.score(
        tasks,
        file,
        output,
        model=model,
        partial=partial,
        settings=settings_of(metadata, num_fewshot),
        include_path=include_path or (),
    )
    rows = [(task, *entry) for task, figures in scores.items() for entry in figures.items()]
    if format is TableOrJson.json:
        entries = [
            {"task": task, "metric": name, **figure_fields(figure), "format_version": TABLE_FORMAT}
            for task, name, figure in rows
        ]
        emit(json.dumps(entries, indent=2) + "\n", None)
    else:
        cells = [(task, name, cell(figure)) for task, name, figure in rows]
        console().print(table(["task", "metric", "value [95% interval]"], cells))
    say(f"Saved the run in {output}" if output else "Add -o FOLDER to save it for the leaderboard.")
