"""Options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import PREFIX

IncludePaths = Annotated[
    list[Path] | None,
    typer.Option("--include-path", "--include_path", help="A folder with your own tasks (suites)."),
]
Metadata = Annotated[
    list[str] | None,
    typer.Option(help="Settings of the tasks, as JSON or key=value, such as ctg_seed=1."),
]
Limit = Annotated[int | None, typer.Option(min=1, help="Only this many prompts of each task.")]
Samples = Annotated[
    int | None, typer.Option(min=1, help="Ask each prompt this many times, to measure reliability.")
]
Shots = Annotated[
    int | None,
    typer.Option(
        "--num-fewshot", "--num_fewshot", min=0, help="How many examples precede a prompt."
    ),
]
Folders = Annotated[list[Path], typer.Argument(help="Output folders or results files of lm-eval.")]
Sort = Annotated[
    str | None,
    typer.Option(
        help="Rank by a task, by TASK/METRIC, or by `headline`, which is the paper's metric. "
        "Or list the rows by `step` or `model`."
    ),
]
Tasks = Annotated[
    str, typer.Argument(help="Tasks or groups of tasks, with commas between, or a suite's file.")
]


Format = Annotated[Literal["table", "json"], typer.Option(help="How to print the result.")]

# For the commands that ask a model.
TokenPrice = Annotated[
    str | None,
    typer.Option(help="IN,OUT: the price of a million tokens sent and generated, as in 2.5,10."),
]
MaxCost = Annotated[
    float | None,
    typer.Option(help="Stop before this much money is spent, on all the models together."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show the cost and what is cached.")]
Refresh = Annotated[bool, typer.Option("--refresh", help="Ask again, and use no cached answer.")]
BaseURL = Annotated[
    str | None,
    typer.Option("--base-url", "--base_url", help="The URL of an OpenAI-compatible server."),
]
BackendName = Annotated[str | None, typer.Option(help="Any back end of lm-eval, such as vllm.")]
ModelArgs = Annotated[
    list[str] | None,
    typer.Option("--model-args", "--model_args", help="Arguments of the back end, as key=value."),
]
GenKwargs = Annotated[
    list[str] | None,
    typer.Option(
        "--gen-kwargs", "--gen_kwargs", help="Generation settings, such as max_gen_toks=2048."
    ),
]
BatchSize = Annotated[
    int | None,
    typer.Option("--batch-size", "--batch_size", help="Prompts at a time. By default 16."),
]


def settings_of(metadata: list[str] | None, **flags: int | None) -> dict[str, Any]:
    """The settings in --metadata, and those that have an option of their own."""
    given = {PREFIX + name: value for name, value in flags.items() if value is not None}
    return key_values(metadata, "--metadata") | given


def key_values(entries: list[str] | None, option: str) -> dict[str, Any]:
    """Both of lm-eval's forms: a JSON object, or key=value pairs with commas between."""
    values: dict[str, Any] = {}
    for entry in entries or ():
        if entry.lstrip().startswith("{"):
            try:
                values |= json.loads(entry)
            except ValueError as error:
                remedy = "Or write key=value."
                raise CTGError(f"{option} is not valid JSON ({error}). {remedy}") from None
            continue
        for pair in entry.split(","):
            key, equals, text = map(str.strip, pair.partition("="))
            if not equals:
                raise CTGError(f'{option} takes a JSON object or key=value, not "{pair}".')
            try:
                values[key] = json.loads(text.lower() if text in ("True", "False") else text)
            except ValueError:
                values[key] = text
    return values
