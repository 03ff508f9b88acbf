"""`ctg check`."""

import json
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ctg_tasks.cli.options import Format, IncludePaths, Metadata, TableOrJson, key_values
from ctg_tasks.cli.output import console, emit, plain, say
from ctg_tasks.constraints import Verdict, as_constraint, check_many
from ctg_tasks.errors import CTGError
from ctg_tasks.files.plain import decode
from ctg_tasks.suites.catalog import Catalog
from ctg_tasks.suites.plugins import load_plugins
from ctg_tasks.suites.rows import constraint_of, read_constraint_rows, response_of, text_of
from ctg_tasks.suites.settings import Settings

CHECK_FORMAT = 1
_MOST_SHOWN = 5000


def check(
    constraint: Annotated[
        str,
        typer.Argument(help="A constraint as JSON, or a file of `constraint` and `response` rows."),
    ],
    response: Annotated[str | None, typer.Argument(help="The response; - reads stdin.")] = None,
    prompt: Annotated[str | None, typer.Option(help="The prompt, to catch a repeat.")] = None,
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
        text = decode(sys.stdin.buffer.read(), "the input")[0] if response == "-" else response
        places, rules, responses, prompts = [""], [as_constraint(constraint)], [text], [prompt]
    elif constraint.lstrip().startswith("{"):
        raise CTGError("Give the response after the constraint, or - to read it from stdin.")
    else:
        records = read_constraint_rows(Path(constraint))
        places = [record.where for record in records]
        rules, responses = list(map(constraint_of, records)), list(map(response_of, records))
        prompts = [text_of(record, "prompt") or prompt for record in records]
    try:
        verdicts = check_many(
            rules, responses, prompts=prompts, cleanup=settings.cleanup, parser=settings.parser
        )
    except CTGError:
        raise
    except Exception as error:  # a team's own class; status 1 would say that the response failed
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{frame.filename}, line {frame.lineno}"
        raise CTGError(f"The checker failed ({place}): {error!r:.200}") from error
    if format is TableOrJson.json:
        entries = [{**verdict.to_dict(), "format_version": CHECK_FORMAT} for verdict in verdicts]
        emit(json.dumps(entries, indent=2) + "\n", None)
    else:
        out = console()
        for place, text, verdict in zip(places, responses, verdicts, strict=True):
            _show(out, place, text, verdict)
        if len(verdicts) > 1:
            out.print(f"{sum(verdict.passed for verdict in verdicts)} of {len(verdicts)} passed")
    if not all(verdict.passed for verdict in verdicts):
        raise typer.Exit(1)


def _headline(verdict: Verdict) -> Text:
    word = plain("PASS", "bold green") if verdict.passed else plain("FAIL", "bold red")
    return word + plain(f"  score {verdict.score:.2f}  {verdict.reason}")


def _show(out: Console, place: str, response: str, verdict: Verdict) -> None:
    flags = f"  [{', '.join(sorted(verdict.flags))}]" if verdict.flags else ""
    if place:
        out.print(plain(place, "dim"), soft_wrap=True)
    out.print(_headline(verdict) + plain(flags, "yellow"), soft_wrap=True)
    for part in verdict.parts:
        out.print(Padding.indent(_headline(part), 2))
    out.print(plain("  ") + _highlighted(response, verdict, out.is_terminal), soft_wrap=True)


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
