"""`ctg show`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from ctg_tasks.analysis.comparison import runs_of_one_model
from ctg_tasks.analysis.rows import Row
from ctg_tasks.cli.options import Format
from ctg_tasks.core.errors import CTGError
from ctg_tasks.output.answer_search import AnswerFilter, find_answers, runs_to_show
from ctg_tasks.output.explanations import SENSELESS, SENSIBLE
from ctg_tasks.output.overview import short_names
from ctg_tasks.output.terminal import emit, say, say_skipped
from ctg_tasks.output.terminal.answer_listing import answers_as_json, show_answers
from ctg_tasks.output.terminal.score_listing import scores_as_json, show_scores
from ctg_tasks.runs.task_run import TaskRun
from ctg_tasks.tasks.catalog import shipped_files

_DEFAULT_LIMIT = 10
_Outcome = Literal[
    "passed", "failed", "junk", "no-answer", "repetitive", "not-english", "cut-off", "sensible",
    "senseless", "unsound", "unusable",
]  # fmt: skip
_OUTCOME_HELP = (
    "Of the last run named: passed, failed, junk (no-answer, repetitive or not-english), cut-off, "
    "or a judge's sensible or senseless."
)


def show(
    run: Annotated[Path, typer.Argument(help="One model's folder or results file.")],
    other: Annotated[Path | None, typer.Argument(help="A second, to show beside it.")] = None,
    task: Annotated[str, typer.Option(help="Tasks or groups, with commas between.")] = "",
    outcome: Annotated[_Outcome | None, typer.Option(help=_OUTCOME_HELP, metavar="OUTCOME")] = None,
    reason: Annotated[str, typer.Option(help="Words of its reason, such as missing or loop.")] = "",
    text: Annotated[str, typer.Option(help="Words of the prompt or of an answer.")] = "",
    tag: Annotated[str, typer.Option(help="A tag of your suite, such as topic=billing.")] = "",
    unreliable: Annotated[
        bool, typer.Option("--unreliable", help="Only prompts with both right and wrong samples.")
    ] = False,
    flipped: Annotated[
        bool, typer.Option("--flipped", help="Only prompts right for one run, wrong for the other.")
    ] = False,
    context: Annotated[
        bool, typer.Option("--context", help="Print the system prompt and the earlier turns.")
    ] = False,
    scores: Annotated[
        bool, typer.Option("--scores", help="No answers: only the scores by rule, tag and judge.")
    ] = False,
    limit: Annotated[
        int | None,
        typer.Option(min=0, help=f"Prompts to show; 0 is all. {_DEFAULT_LIMIT}, but all as JSON."),
    ] = None,
    format: Format = "table",
) -> None:
    """Read one model's answers, or two models' side by side."""
    if flipped and other is None:
        raise CTGError("--flipped compares two runs. Name both: ctg show A B --flipped")
    loaded = [runs_of_one_model(path) for path in (run, other) if path is not None]
    models = [runs for runs, _ in loaded]
    say_skipped([problem for _, problems in loaded for problem in problems])
    tasks = runs_to_show(models, task, needs_samples=unreliable)
    wanted = AnswerFilter(outcome or "", reason, text, tag, flipped, unreliable)
    if scores and wanted != AnswerFilter():
        raise CTGError("--scores counts every answer, so it takes no filter but --task.")
    if outcome in (SENSIBLE, SENSELESS) and not any(runs[-1].judgement for runs in tasks):
        raise CTGError(f"No judge has read these answers. First run: ctg judge {other or run}")
    found = [] if scores else list(find_answers(tasks, wanted))
    if format == "json":
        rows = scores_as_json(tasks) if scores else answers_as_json(found[: limit or None])
        emit(json.dumps(rows, indent=2) + "\n", None)
        return
    names = list(short_names([Row(runs[0].identity) for runs in models]).values())
    if len(set(names)) < len(names):
        names = [f"{side}: {name}" for side, name in zip("AB", names, strict=True)]
    if not scores:
        show_answers(found, names, _DEFAULT_LIMIT if limit is None else limit or None, context)
    if flipped and any(own.record.is_sampled for runs in tasks for own in runs):
        say("Sampled answers vary, so a prompt is listed only if chance cannot explain its change.")
    if wanted == AnswerFilter():
        show_scores([runs for runs in tasks if scores or any(map(_has_own_scores, runs))], names)


def _has_own_scores(run: TaskRun) -> bool:
    """Whether it is a team's suite or has been judged, and so has scores that no table shows."""
    return run.task not in shipped_files() or run.judgement is not None
