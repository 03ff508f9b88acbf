"""The commands on responses: `ctg check`, `ctg rescore`, `ctg export` and `ctg score`."""

import json
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated, Any

import typer

from ctg_tasks import Text, results
from ctg_tasks.cli.options import (
    Format,
    IncludePaths,
    Limit,
    Metadata,
    Samples,
    Shots,
    Tasks,
    key_values,
    settings_of,
)
from ctg_tasks.constraints.base import Constraint, as_constraint
from ctg_tasks.constraints.checking import judge, with_soundness
from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import TABLE_FORMAT
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.lines import Reading, Request
from ctg_tasks.io.files import WORKBOOK_SUFFIXES, decode
from ctg_tasks.io.records import Record
from ctg_tasks.metrics.catalog import METRICS
from ctg_tasks.output.tables import cell, figure_fields
from ctg_tasks.output.terminal import console, emit, plain, say, table
from ctg_tasks.output.terminal.checks import show_verdict
from ctg_tasks.soundness.degeneracy import degeneracy_of
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.conversation import with_rules
from ctg_tasks.tasks.own.item_file import conversation_in
from ctg_tasks.tasks.own.plugins import load_plugins
from ctg_tasks.tasks.own.rows import constraint_of, read_constraint_rows, response_of, text_of
from ctg_tasks.tasks.own.rule_columns import RULE_COLUMNS

CHECK_FORMAT = 1


def check(
    constraint: Annotated[
        str,
        typer.Argument(
            help="A constraint as JSON, or a file of rows with a rule and a `response`."
        ),
    ],
    response: Annotated[str | None, typer.Argument(help="The response; - reads stdin.")] = None,
    prompt: Annotated[
        str | None, typer.Option(help="The prompt as sent, so that a copy of it is no answer.")
    ] = None,
    reading: Annotated[
        Reading | None,
        typer.Option(help="reply: check all of it. story: leave out titles and remarks."),
    ] = None,
    format: Format = "table",
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Check responses, and show why they pass or fail.

    A response fails if it breaks its constraint, or is junk: no answer, a repetitive one, or not
    English. Exits with 1 if any fails.
    """
    settings = Settings.from_metadata(key_values(metadata, "--metadata"), only_ours=True)
    catalog = Catalog(include_path or ())
    for definition in catalog.definitions(catalog.files):
        load_plugins(definition)
    responses: list[object]
    if response is not None:
        if os.path.isfile(response):  # noqa: PTH113  (Path raises on a long response)
            say(f"Note: the name is checked, not the file. For its content: - < {response}")
        text = decode(sys.stdin.buffer.read(), "the input") if response == "-" else response
        places = [""]
        rules = [as_constraint(constraint)]
        responses = [text]
        requests = [rules[0].reading_request(prompt).read_as(reading)]
    elif constraint.lstrip().startswith("{"):
        raise CTGError("Give the response after the constraint, or - to read it from stdin.")
    else:
        records = read_constraint_rows(Path(constraint))
        places = [record.where for record in records]
        rules, responses = list(map(constraint_of, records)), list(map(response_of, records))
        requests = [
            _request_of(record, rule, prompt, reading)
            for record, rule in zip(records, rules, strict=True)
        ]
    try:
        judged = list(judge(rules, responses, requests, settings.cleanup, settings.parser))
    except CTGError:
        raise
    except Exception as error:  # a team's own class; status 1 would say that the response failed
        raised_at = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{raised_at.filename}, line {raised_at.lineno}"
        raise CTGError(f"The checker failed ({place}): {error!r:.200}") from error
    verdicts = with_soundness(judged, settings.cleanup, settings.english)
    judged = [(text, verdict) for (text, _), verdict in zip(judged, verdicts, strict=True)]
    if format == "json":
        entries = [_verdict_as_json(*pair, settings.english) for pair in judged]
        emit(json.dumps(entries, indent=2) + "\n", None)
    else:
        out = console()
        for place, pair in zip(places, judged, strict=True):
            show_verdict(out, place, *pair)
        if len(verdicts) > 1:
            out.print(f"{sum(verdict.succeeded for verdict in verdicts)} of {len(verdicts)} passed")
    if not all(verdict.succeeded for verdict in verdicts):
        raise typer.Exit(1)


def _request_of(
    record: Record, rule: Constraint, prompt: str | None, reading: Reading | None
) -> Request:
    """What a row asked for. It is a reply if columns such as `must` make its rule, or if it has
    that `reading`, as the rows of `ctg export` do."""
    has_rule_columns = not record.fields.keys().isdisjoint(RULE_COLUMNS)
    is_conversation = has_rule_columns or isinstance(record.fields.get("prompt"), list)
    asked = conversation_in(record).request if is_conversation else text_of(record, "prompt")
    request = rule.reading_request(with_rules(asked, rule) or prompt)
    own_reading = text_of(record, "reading").lower() or ("reply" if has_rule_columns else None)
    try:
        return request.read_as(reading or own_reading)
    except CTGError as error:
        raise CTGError(f"{record.where}: {error}") from None


def _verdict_as_json(reading: Text, verdict: Verdict, english: bool) -> dict[str, Any]:
    return {
        **verdict.to_dict(),
        "answer": reading.answer,
        "removed": [removal._asdict() for removal in reading.removed],
        "degenerate": degeneracy_of(reading, english=english),
        "format_version": CHECK_FORMAT,
    }


Output = Annotated[Path | None, typer.Option("--output", "-o", help="Where to write it.")]


def rescore(
    run: Annotated[Path, typer.Argument(help="An output folder or results file of lm-eval.")],
    output: Output = None,
    neural: Annotated[bool, typer.Option("--neural", help="Add perplexity and BLEURT.")] = False,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Score saved answers again, with no model, into a new folder."""
    settings = key_values(metadata, "--metadata")
    folder = results.rescore(
        run, output, settings=settings, neural=neural, include_path=include_path or ()
    )
    print(folder)


def export(
    tasks: Tasks,
    output: Output = None,
    limit: Limit = None,
    samples: Samples = None,
    num_fewshot: Shots = None,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Write the prompts as JSON Lines, to answer them elsewhere."""
    settings = settings_of(metadata, num_fewshot=num_fewshot, samples=samples)
    if output is not None and output.suffix.lower() in (".csv", ".tsv", *WORKBOOK_SUFFIXES):
        raise CTGError(f"{output}: an export is JSON Lines. Name it {output.stem}.jsonl.")
    rows = results.export(tasks, limit=limit, settings=settings, include_path=include_path or ())
    if output is not None and output.is_file() and not _is_export(output, set().union(*rows)):
        raise CTGError(
            f"{output}: holds more than exported prompts, and was kept. Name a new file."
        )
    emit("".join([json.dumps(row) + "\n" for row in rows]), output)


def _is_export(path: Path, columns: set[str]) -> bool:
    """Whether the file holds only exported columns, and so no responses that would be lost."""
    try:
        with path.open("rb") as file:
            rows = (json.loads(line) for line in file if line.strip())
            return all({"format_version"} <= row.keys() <= columns for row in rows)
    except (OSError, ValueError, AttributeError, RecursionError):
        return False


def score(
    tasks: Tasks,
    file: Annotated[Path, typer.Argument(help="JSON Lines or CSV with `id` and `response`.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder to save the run in.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model's name. By default, the file's path.")
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Accept a file that lacks some prompts.")
    ] = False,
    format: Format = "table",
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
        settings=settings_of(metadata, num_fewshot=num_fewshot),
        include_path=include_path or (),
    )
    rows = [(task, *entry) for task, figures in scores.items() for entry in figures.items()]
    if format == "json":
        entries = [
            {"task": task, "metric": name, **figure_fields(figure), "format_version": TABLE_FORMAT}
            for task, name, figure in rows
        ]
        emit(json.dumps(entries, indent=2) + "\n", None)
    else:
        for task, figures in scores.items():
            cells = [(METRICS[name].title, name, cell(figure)) for name, figure in figures.items()]
            console().print(plain(task, "bold"))
            console().print(table(["Metric", "Name", "Value [95% confidence interval]"], cells), "")
    say(f"Saved the run in {output}" if output else "Add -o FOLDER to save it for the leaderboard.")
