"""`ctg show`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ctg_tasks.analysis.comparison import runs_of_one_model
from ctg_tasks.analysis.rows import Row
from ctg_tasks.cli.options import Format
from ctg_tasks.core.errors import CTGError
from ctg_tasks.output.answer_search import AnswerFilter, find_answers
from ctg_tasks.output.explanations import OutcomeName
from ctg_tasks.output.overview import short_names
from ctg_tasks.output.terminal import emit, say_skipped
from ctg_tasks.output.terminal.answer_listing import answers_as_json, show_answers

_DEFAULT_LIMIT = 10


def show(
    run: Annotated[Path, typer.Argument(help="One model's folder or results file.")],
    other: Annotated[Path | None, typer.Argument(help="A second, to show beside it.")] = None,
    task: Annotated[str, typer.Option(help="Tasks or groups, with commas between.")] = "",
    outcome: Annotated[OutcomeName | None, typer.Option(help="Of the last run named.")] = None,
    reason: Annotated[str, typer.Option(help="Words of its reason, such as missing or loop.")] = "",
    text: Annotated[str, typer.Option(help="Words of the prompt or of an answer.")] = "",
    flipped: Annotated[
        bool, typer.Option("--flipped", help="Only prompts that just one of two runs passed.")
    ] = False,
    limit: Annotated[
        int | None,
        typer.Option(min=0, help=f"Prompts to show; 0 is all. {_DEFAULT_LIMIT}, but all as JSON."),
    ] = None,
    format: Format = "table",
) -> None:
    """Read a model's answers with their verdicts, or two models' side by side."""
    if flipped and other is None:
        raise CTGError("--flipped compares two runs. Name both: ctg show A B --flipped")
    loaded = [runs_of_one_model(path) for path in (run, other) if path is not None]
    models = [runs for runs, _ in loaded]
    say_skipped([problem for _, problems in loaded for problem in problems])
    found = list(find_answers(models, AnswerFilter(task, outcome or "", reason, text, flipped)))
    if format == "json":
        emit(json.dumps(answers_as_json(found[: limit or None]), indent=2) + "\n", None)
        return
    names = list(short_names([Row(runs[0].identity) for runs in models]).values())
    if len(set(names)) < len(names):
        names = [f"{side}: {name}" for side, name in zip("AB", names, strict=True)]
    show_answers(found, names, _DEFAULT_LIMIT if limit is None else limit or None)
