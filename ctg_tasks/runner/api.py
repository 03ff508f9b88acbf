"""`ctg_tasks.run`, which the command `ctg run` calls."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ctg_tasks.analysis.comparison import check_tolerance
from ctg_tasks.analysis.cost import Cost, Forecast, cost_of
from ctg_tasks.analysis.ranking import leaderboard
from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.analysis.stopping import DEFAULT_TOLERANCE, Decision, Goal, Precision
from ctg_tasks.core.errors import CTGError, whole_number
from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.price import Price
from ctg_tasks.core.settings import PREFIX
from ctg_tasks.harness.options import DEFAULT_TASKS, Options, Tasks
from ctg_tasks.io.files import PathLike, Paths
from ctg_tasks.output.terminal import say
from ctg_tasks.runs.identity import BASE_ARGS

if TYPE_CHECKING:
    from ctg_tasks.runner.runner import Runner

MOST_RETRIES = 20
_NOT_WITH_A_BUDGET = {
    "--limit": "the budget chooses how many prompts are asked",
    "--retries": "a turn needs every wrong answer to be asked again",
    "--watch": "it is not known how many checkpoints would share the budget",
}


@dataclass
class RunResult:
    """What `run` did.

    Attributes:
        paths: Each model's results file. With several processes, only the first has them.
        failures: The cause, for each model that failed.
        conclusions: What `precision`, `until_decided` or `max_cost` found, in words.
        costs: Each task's size, and the smallest difference that it can show.
        forecasts: After a dry run, what each model would still take for each task.
    """

    paths: dict[str, Path]
    failures: dict[str, str]
    costs: dict[str, Cost]
    conclusions: list[str] = field(default_factory=list)
    forecasts: dict[str, dict[str, Forecast]] = field(default_factory=dict)

    @property
    def cached(self) -> dict[str, dict[str, int]]:
        """After a dry run, how many of each task's answers each model has in the cache."""
        return {
            model: {task: forecast.cached for task, forecast in own.items()}
            for model, own in self.forecasts.items()
        }

    def leaderboard(self) -> Leaderboard:
        """The models' rows: in the order of their steps if they are checkpoints, else ranked."""
        board = leaderboard(self.paths.values())
        has_steps = any(row.identity.step is not None for row in board.rows)
        return leaderboard(self.paths.values(), sort="step") if has_steps else board


class RunError(CTGError):
    """Some models failed. `result` has the runs of the others."""

    def __init__(self, result: RunResult) -> None:
        causes = [f"Not evaluated: {model}: {cause}" for model, cause in result.failures.items()]
        super().__init__("\n".join(causes))
        self.result = result


def run(
    models: PathLike | Iterable[PathLike] = (),
    tasks: Tasks = DEFAULT_TASKS,
    output: PathLike = "runs",
    *,
    samples: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    until_decided: bool = False,
    tolerance: float | None = None,
    retries: int = 0,
    price: str | tuple[float, float] | None = None,
    max_cost: float | None = None,
    dry_run: bool = False,
    watch: bool = False,
    idle: float | None = None,
    on_scored: Callable[[RunResult], object] | None = None,
    refresh: bool = False,
    base_url: str | None = None,
    batch_api: bool = False,
    backend: str | None = None,
    model_args: Mapping[str, Any] | None = None,
    four_bit: bool = False,
    device: str | None = None,
    dtype: str | None = None,
    tokenizer: str | None = None,
    base: str | None = None,
    limit: int | None = None,
    num_fewshot: int | None = 0,
    batch_size: int | None = None,
    chat_template: bool | None = None,
    system_instruction: str | None = None,
    gen_kwargs: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    include_path: Paths = (),
) -> RunResult:
    """Evaluate models or checkpoints, and save their runs in `output`.

    The arguments are the options of `ctg run`, with `four_bit` for `--4bit` and `settings` for
    `--metadata`. `on_scored` gets the result at the end, or under `watch` whenever it has grown.

    Raises:
        RunError: A model failed. It is raised once all the others have run.
        CTGError: An argument is invalid. No model has been loaded then.
    """
    if whole_number("retries", retries, 0) > MOST_RETRIES:
        raise CTGError(f"retries must be at most {MOST_RETRIES}, not {retries}.")
    others = {"--limit": limit, "--retries": retries, "--watch": watch}
    goal = _goal(precision, until_decided, tolerance, [flag for flag in others if others[flag]])
    if batch_api and (goal or retries):
        flag = "--retries" if retries else "--until-decided" if until_decided else "--precision"
        raise CTGError(
            f"{flag} asks in many rounds, and each batch can take 24 hours. Leave it or "
            "--batch-api out."
        )
    arguments: dict[str, Any] = dict(model_args or {})
    arguments |= {"base_url": base_url} if base_url else {}
    # As with lm_eval, settings may also stand among the model's arguments.
    among_arguments = {key: arguments.pop(key) for key in list(arguments) if key.startswith(PREFIX)}
    priced = {} if price is None else {"ctg_price": Price.parse(price)}
    options = Options(
        tasks,
        include_path=include_path,
        settings=among_arguments | dict(settings or {}) | priced,
        num_fewshot=num_fewshot,
        samples=samples,
        seed=arguments.get("seed") if seed is None else seed,
        limit=limit,
        batch_size=batch_size,
        gen_kwargs=gen_kwargs,
        chat_template=chat_template,
        system_instruction=system_instruction,
    )
    if len(options.include_paths) > 1:
        raise CTGError("lm-eval takes one --include_path. Put your suites under one folder.")
    if max_cost is not None:
        check_budget(max_cost, options.settings.price, others)
    names = _model_names(models, arguments)
    # Late, so that the other commands load neither torch nor lm-eval.
    from ctg_tasks.runner.engine import Engine
    from ctg_tasks.runner.runner import Runner

    engine = Engine(
        backend, arguments, options.batch_size, device, dtype, four_bit, tokenizer, base, batch_api
    )
    if not names and engine.backend.takes(engine.backend.name_argument):
        raise CTGError("Name a model: ctg run MODEL")
    if watch and not engine.loads_weights:
        raise CTGError(
            f"--watch reads a training folder, and {engine.backend.name} loads no checkpoints."
        )
    command = short_hash([names, options.tasks, limit, precision, until_decided, retries])
    folder = Path(output).expanduser()
    runner = Runner(options, engine, folder, command, refresh, retries, max_cost or math.inf)
    if retries and any(task.suite.samples > 1 for task in runner.tasks.values()):
        raise CTGError(
            "--retries needs one answer to each prompt. Add --samples 1, or leave it out."
        )
    result = _carry_out(runner, names or [""], goal, dry_run, watch, idle, on_scored)
    runner.finish()
    if result.failures:
        raise RunError(result)
    return result


def _carry_out(
    runner: "Runner",
    names: list[str],
    goal: Goal | None,
    dry_run: bool,
    watch: bool,
    idle: float | None,
    on_scored: Callable[[RunResult], object] | None,
) -> RunResult:
    from ctg_tasks.runner.budget import BatchBudget, Budget
    from ctg_tasks.runner.forecasting import forecasts_for
    from ctg_tasks.runner.rounds import Rounds
    from ctg_tasks.runner.watching import watch_folders

    limit, models = runner.options.limit, runner.models(names)
    costs = {
        name: cost_of(task.suite.items[:limit], task.limits, task.suite.samples)
        for name, task in runner.tasks.items()
    }
    result = RunResult(runner.results, runner.failures, costs)
    rivals = _rivals(runner, models) if isinstance(goal, Decision) else []
    price = runner.options.settings.price
    kind = BatchBudget if runner.engine.batch_api else Budget
    budget = kind(runner.max_cost, price) if price and runner.max_cost < math.inf else None
    rounds = Rounds(runner, rivals or models, goal, budget) if goal or budget else None
    if price and len(models) > 1:
        say(f"One price applies to all the models{', which share the budget' if budget else ''}.")
    runner.run_in_rounds = rounds.run if rounds else None

    def report() -> None:
        if rounds and result.paths:
            result.conclusions = rounds.conclusions(rivals or list(result.paths))
        if on_scored:
            on_scored(result)

    if not dry_run:
        runner.check_output_is_writable()
    if dry_run:
        for model in models:
            with runner.noting_failure(model):
                result.forecasts[model] = forecasts_for(runner, model)
    elif watch:
        say(f"Watching {', '.join(names)}. Ctrl-C ends it.")
        with suppress(KeyboardInterrupt):
            watch_folders(runner, [str(Path(name).expanduser()) for name in names], idle, report)
        return result
    elif rounds and rivals:
        rounds.run(rivals)
    else:
        for model in models:
            runner.run_one(model, models)
    report()
    return result


def _goal(
    precision: float | None, until_decided: bool, tolerance: float | None, other_flags: list[str]
) -> Goal | None:
    """When a run in rounds may stop. None for a run of the whole tasks."""
    if tolerance is not None and not until_decided:
        raise CTGError("--tolerance has no effect alone. Add --until-decided.")
    if until_decided:
        if other_flags or precision is not None:
            flag = other_flags[0] if other_flags else "--precision"
            raise CTGError(f"--until-decided does not go with {flag}. Leave one of them out.")
        tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
        check_tolerance(tolerance)
        return Decision(tolerance)
    if precision is not None and "--limit" in other_flags:
        raise CTGError("--precision chooses how many prompts are asked. Leave --limit out.")
    return None if precision is None else Precision(precision)


def check_budget(max_cost: object, price: Price | None, others: Mapping[str, object]) -> None:
    if not isinstance(max_cost, Real) or not 0 < float(max_cost) < math.inf:
        raise CTGError(f"--max-cost is an amount of money above 0, not {max_cost!r:.40}.")
    if price is None:
        raise CTGError(
            "--max-cost is money, so it needs --price IN,OUT, for a million tokens. "
            "To allow two million generated tokens, give --price 0,1 --max-cost 2."
        )
    for flag, why_not in _NOT_WITH_A_BUDGET.items():
        if others.get(flag):
            raise CTGError(f"--max-cost does not go with {flag}: {why_not}. Leave one of them out.")


def _model_names(models: PathLike | Iterable[PathLike], model_args: dict[str, Any]) -> list[str]:
    """The models to run. One that is named in `model_args` is taken out of them."""
    names = [str(models)] if isinstance(models, str | os.PathLike) else list(map(str, models))
    among_arguments = [str(model_args.pop(key)) for key in BASE_ARGS if key in model_args]
    if names and among_arguments:
        raise CTGError("A model is named both before and in --model-args. Keep one of them.")
    return names or among_arguments[:1]


def _rivals(runner: "Runner", models: list[str]) -> list[str]:
    rivals = [model for model in models if not runner.repeats_a_checkpoint(model, models)]
    if len(rivals) < 2:
        raise CTGError("--until-decided needs two models, or a folder of several checkpoints.")
    return rivals
