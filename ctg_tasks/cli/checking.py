"""`ctg check`."""

import json
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ctg_tasks import extraction
from ctg_tasks.cli.options import Format, IncludePaths, Metadata, TableOrJson, key_values
from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.constraints.checking import judge
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.io.files import text_of_file
from ctg_tasks.output.terminal import console, emit, plain, say
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.own.plugins import load_plugins
from ctg_tasks.tasks.own.rows import constraint_of, read_constraint_rows, response_of, text_of

CHECK_FORMAT = 1
_MOST_SHOWN = 5000
_MOST_REMOVALS = 12
_EXCERPT = 70


def check(
    constraint: Annotated[
        str,
        typer.Argument(help="A constraint as JSON, or a file of `constraint` and `response` rows."),
    ],
    response: Annotated[str | None, typer.Argument(help="The response; - reads stdin.")] = None,
    prompt: Annotated[
        str | None, typer.Option(help="The prompt as sent, to catch a repeat or open reasoning.")
    ] = None,
    format: Format = TableOrJson.table,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Check responses, and show why they pass or fail. Exits with 1 if any fails."""
    settings = Settings.from_metadata(key_values(metadata, "--metadata"), only_ours=True)
    catalog = Catalog(include_path or ())
    for definition in catalog.definitions(catalog.files):
        load_plugins(definition)
    if response is not None:
        if os.path.isfile(response):  # noqa: PTH113  (Path raises on a long response)
            say(f"Note: the name is checked, not the file. For its content: - < {response}")
        text = text_of_file(sys.stdin.buffer.read(), "the input") if response == "-" else response
        places, rules, responses, prompts = [""], [as_constraint(constraint)], [text], [prompt]
    elif constraint.lstrip().startswith("{"):
        raise CTGError("Give the response after the constraint, or - to read it from stdin.")
    else:
        records = read_constraint_rows(Path(constraint))
        places = [record.where for record in records]
        rules, responses = list(map(constraint_of, records)), list(map(response_of, records))
        prompts = [text_of(record, "prompt") or prompt for record in records]
    try:
        judged = list(judge(rules, responses, prompts, settings.cleanup, settings.parser))
    except CTGError:
        raise
    except Exception as error:  # a team's own class; status 1 would say that the response failed
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.filename}, line {frame.lineno}"
        raise CTGError(f"The checker failed ({place}): {error!r:.200}") from error
    verdicts = [verdict for _, verdict in judged]
    if format is TableOrJson.json:
        emit(json.dumps([_entry(*pair) for pair in judged], indent=2) + "\n", None)
    else:
        out = console()
        for place, pair in zip(places, judged, strict=True):
            _show(out, place, *pair)
        if len(verdicts) > 1:
            out.print(f"{sum(verdict.passed for verdict in verdicts)} of {len(verdicts)} passed")
    if not all(verdict.passed for verdict in verdicts):
        raise typer.Exit(1)


def _entry(reading: extraction.Text, verdict: Verdict) -> dict[str, Any]:
    return {
        **verdict.to_dict(),
        "answer": reading.answer,
        "removed": [removal._asdict() for removal in reading.removed],
        "degenerate": degeneracy_of(reading),
        "format_version": CHECK_FORMAT,
    }


def _headline(verdict: Verdict) -> Text:
    word = plain("PASS", "bold green") if verdict.passed else plain("FAIL", "bold red")
    return word + plain(f"  score {verdict.score:.2f}  {verdict.reason}")


def _show(out: Console, place: str, reading: extraction.Text, verdict: Verdict) -> None:
    noted = [*sorted(verdict.flags), *filter(None, [degeneracy_of(reading)])]
    flags = f"  [{', '.join(noted)}]" if noted else ""
    if place:
        out.print(plain(place, "dim"), soft_wrap=True)
    out.print(_headline(verdict) + plain(flags, "yellow"), soft_wrap=True)
    for part in verdict.parts:
        out.print(Padding.indent(_headline(part), 2))
    out.print(plain("  ") + _highlighted(reading.raw, verdict, out.is_terminal), soft_wrap=True)
    for removal in reading.removed[:_MOST_REMOVALS]:
        excerpt = " ".join(removal.text.split())
        excerpt = excerpt if len(excerpt) <= _EXCERPT else f"{excerpt[:_EXCERPT]}..."
        line = f'  removed ({removal.step}): "{excerpt}", as {removal.reason}'
        out.print(plain(line, "dim"), soft_wrap=True)
    if (more := len(reading.removed) - _MOST_REMOVALS) > 0:
        out.print(plain(f"  and {more:,} more, which --format json lists", "dim"))


def _highlighted(response: str, verdict: Verdict, in_colour: bool) -> Text:
    """In a pipe, where there is no colour, double brackets mark the deciding words."""
    shown, position = Text(), 0
    for start, end in verdict.spans:
        start = max(start, position)
        if start < end <= _MOST_SHOWN:
            words = response[start:end]
            shown += plain(response[position:start])
            shown += plain(words if in_colour else f"[[{words}]]", "reverse")
            position = end
    cut = f" ... ({len(response):,} characters)" if len(response) > _MOST_SHOWN else ""
    return shown + plain(response[position:_MOST_SHOWN] + cut)
