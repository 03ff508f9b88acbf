"""`ctg run`."""

import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ctg_tasks import results
from ctg_tasks.analysis.cost import DETECTS_LEGEND, Cost, cost_of
from ctg_tasks.analysis.stopping import DEFAULT_TOLERANCE
from ctg_tasks.cli.goals import goal_of, rivals_among, show_verdicts
from ctg_tasks.cli.options import IncludePaths, Limit, Metadata, Shots, key_values
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.options import DEFAULT_TASKS, Options
from ctg_tasks.harness.patches.discovery import CHAT, LOCAL
from ctg_tasks.output.overview import short_labels
from ctg_tasks.output.terminal import console, plain, say, say_skipped, table
from ctg_tasks.output.terminal.leaderboard import show_leaderboard
from ctg_tasks.output.terminal.retries import show_retries
from ctg_tasks.output.terminal.rounds import progress
from ctg_tasks.runs.identity import BASE_ARGS

if TYPE_CHECKING:
    from ctg_tasks.runner.runner import Runner

MOST_RETRIES = 20


def _flag(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text)


def run(
    models: Annotated[
        list[str] | None,
        typer.Argument(
            help="Hub names (NAME@REVISION too), model or training folders, API models."
        ),
    ] = None,
    tasks: Annotated[str, _flag("Tasks, groups or a suite's file.")] = DEFAULT_TASKS,
    output: Annotated[Path, _flag("The runs.", "--output", "-o", "--output_path")] = Path("runs"),
    limit: Limit = None,
    num_fewshot: Shots = None,
    precision: Annotated[
        float | None, _flag("Stop once the score is known this well, such as 0.03 for ±3 points.")
    ] = None,
    until_decided: Annotated[
        bool, _flag("Stop once it is known which model is the best.", "--until-decided")
    ] = False,
    tolerance: Annotated[
        float | None, _flag(f"A gap too small to decide. By default {DEFAULT_TOLERANCE}.")
    ] = None,
    retries: Annotated[
        int, typer.Option(min=0, max=MOST_RETRIES, help="Further turns for each wrong answer.")
    ] = 0,
    dry_run: Annotated[bool, _flag("Only show the cost and what is cached.", "--dry-run")] = False,
    watch: Annotated[bool, _flag("Score checkpoints as they appear.", "--watch")] = False,
    idle: Annotated[float | None, _flag("End --watch after so many quiet seconds.")] = None,
    refresh: Annotated[bool, _flag("Use no cached answer.", "--refresh")] = False,
    base_url: Annotated[
        str | None, _flag("An OpenAI-compatible server.", "--base-url", "--base_url")
    ] = None,
    backend: Annotated[str | None, _flag("Any back end of lm-eval, such as vllm.")] = None,
    model_args: Annotated[
        list[str] | None, _flag("For the back end.", "--model-args", "--model_args")
    ] = None,
    four_bit: Annotated[bool, _flag("Load in 4-bit NF4.", "--4bit")] = False,
    batch_size: Annotated[
        int | None, _flag("Prompts at a time. By default 16.", "--batch-size", "--batch_size")
    ] = None,
    device: Annotated[str | None, _flag("By default, a GPU if there is one.")] = None,
    dtype: Annotated[str | None, _flag("By default float32 on a CPU, else the model's.")] = None,
    tokenizer: Annotated[str | None, _flag("For checkpoints that have none.")] = None,
    base: Annotated[str | None, _flag("The model that shards or an adapter belong to.")] = None,
    chat_template: Annotated[bool | None, _flag("By default, used if the model has one.")] = None,
    system_instruction: Annotated[str | None, _flag("A system prompt.")] = None,
    gen_kwargs: Annotated[
        list[str] | None, _flag("Such as `max_gen_toks=2048`.", "--gen-kwargs", "--gen_kwargs")
    ] = None,
    metadata: Metadata = None,
    include_path: IncludePaths = None,
) -> None:
    """Evaluate models or checkpoints, and print the leaderboard. Exits with 1 if any fails."""
    others = {"--limit": limit, "--retries": retries, "--watch": watch}
    goal = goal_of(precision, until_decided, tolerance, [flag for flag in others if others[flag]])
    given = key_values(model_args, "--model-args") | ({"base_url": base_url} if base_url else {})
    # As with lm_eval, settings may also stand among the model's arguments.
    settings = {key: given.pop(key) for key in list(given) if key.startswith("ctg_")}
    options = Options(
        tasks,
        include_path=include_path or (),
        settings=settings | key_values(metadata, "--metadata"),
        num_fewshot=num_fewshot,
        limit=limit,
        batch_size=batch_size,
        gen_kwargs=key_values(gen_kwargs, "--gen-kwargs"),
        chat_template=chat_template,
        system_instruction=system_instruction,
    )
    if len(options.include_paths) > 1:
        raise CTGError("lm-eval takes one --include_path. Put your suites under one folder.")
    backend = backend or (CHAT if "base_url" in given else LOCAL)
    # Late, so that the other commands load neither torch nor lm-eval.
    from ctg_tasks.harness.backends.chat import chosen_url
    from ctg_tasks.harness.backends.loading import Backend
    from ctg_tasks.runner.engine import Engine
    from ctg_tasks.runner.rounds import Rounds
    from ctg_tasks.runner.runner import Runner

    kind = Backend(backend)
    if backend in (CHAT, "openai-chat-completions") and (url := chosen_url()):
        given.setdefault("base_url", url)
    names = _names(models or [], given, kind.takes(kind.name_argument))
    engine = Engine(kind, given, batch_size, device, dtype, four_bit, tokenizer, base)
    runner = Runner(options, engine, output, say, refresh, retries)
    if watch and not engine.loads_weights:
        raise CTGError(f"--watch reads a training folder, and {backend} loads no checkpoints.")
    rivals = rivals_among(runner, names) if until_decided else []
    rounds = goal and Rounds(runner, goal, lambda now: say(progress(now, short_labels(rivals))))
    runner.sample = rounds.run if rounds else None
    if dry_run:
        _show_plan(runner, names)
    else:
        runner.check_output()
        if watch:
            say(f"Watching {', '.join(names)}. Ctrl-C ends it.")
            with suppress(KeyboardInterrupt):
                folders = [str(Path(name).expanduser()) for name in names]
                runner.watch(folders, idle, partial(_show_results, runner))
        elif rounds and rivals:
            rounds.run(rivals)
            _show_results(runner, has_verdict=False)
        else:
            runner.run_all(names)
            _show_results(runner, has_verdict=not rounds or len(runner.results) > 1)
        if goal and rounds and runner.results:
            show_verdicts(runner, goal, rounds.endings, rivals)
    for model, cause in runner.failures.items():
        say(f"Not evaluated: {model}: {cause}")
    if runner.failures:
        raise typer.Exit(1)


def _names(models: list[str], model_args: dict[str, Any], needs_one: bool) -> list[str]:
    """The models to run. One that is named in `model_args` is taken out of them."""
    named = [str(model_args.pop(key)) for key in BASE_ARGS if key in model_args][:1]
    if named and models:
        raise CTGError("A model is named both before and in --model-args. Keep one of them.")
    if needs_one and not (models or named):
        raise CTGError("Name a model: ctg run MODEL")
    return models or named or [""]


def _show_results(runner: "Runner", has_verdict: bool = True) -> None:
    if runner.results and os.environ.get("RANK", "0") == "0":
        board = results.leaderboard(runner.results.values())
        if any(row.identity.step is not None for row in board.rows):
            board = results.leaderboard(runner.results.values(), sort="step")
        say_skipped(board.skipped)
        for row in board.rows:
            spent = [(r.record.tokens, r.record.prompt_tokens) for r in row.runs.values()]
            generated, sent = (
                None if None in counts else sum(filter(None, counts))
                for counts in zip(*spent, strict=True)
            )
            if generated is not None:
                asked = "" if sent is None else f", and was sent {sent:,}"
                say(f"{row.identity.label} generated {generated:,} tokens{asked}.")
        show_leaderboard(board, has_verdict=has_verdict)
        if runner.retries:
            show_retries(results.retries(runner.results.values()))


def _show_plan(runner: "Runner", names: list[str]) -> None:
    limit, out = runner.options.limit, console()
    costs = {
        name: cost_of(task.suite.items[:limit], task.limits) for name, task in runner.tasks.items()
    }
    for model in runner.models(names):
        try:
            cached = runner.cached(model)
        except CTGError as error:
            runner.failures[model] = str(error)
            continue
        counts = [cached.get(name, 0) for name in costs]
        rows = zip([*costs, "all"], [*costs.values(), Cost.of_all(costs.values())], strict=True)
        cells = (
            [name, f"{cost.prompts:,}", f"{count:,}", f"{cost.tokens:,}", cost.detects]
            for (name, cost), count in zip(rows, [*counts, sum(counts)], strict=True)
        )
        out.print(plain(model, "bold"))
        out.print(table(["task", "prompts", "cached", "tokens at most", "detects"], cells), "")
    if runner.retries:
        out.print(plain(Cost.of_all(costs.values()).with_retries(runner.retries)))
    out.print(plain(DETECTS_LEGEND, "dim"))
