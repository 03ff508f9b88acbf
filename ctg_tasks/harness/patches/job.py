"""lm-eval shows a task neither the model nor the results file, so we find the job that calls it.

Only that job's back end is changed, for one call of each of two methods, and only for our requests.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ctg_tasks.core.callers import callers
from ctg_tasks.harness.asking import Asker
from ctg_tasks.harness.backends.answers import routed
from ctg_tasks.runs.identity import as_arguments, redacted


@dataclass(frozen=True)
class Job:
    """`options` are the arguments of `simple_evaluate`, and empty if that did not start it."""

    asker: Asker
    tasks: Mapping[str, Any]
    options: Mapping[str, Any]

    @property
    def model_args(self) -> dict[str, Any]:
        return as_arguments(self.options.get("model_args"))

    @property
    def loses_responses(self) -> bool:
        """It is the `lm_eval` command, without --output_path or without --log_samples."""
        tracker = self.options.get("evaluation_tracker")
        return tracker is not None and not (tracker.output_path and self.options["log_samples"])


def join_calling_job(when_scored: Callable[[Job, Mapping[str, Any]], None]) -> Job | None:
    """`when_scored` gets what lm-eval knows of the model, once every benchmark has its figures."""
    calls = {
        frame.f_code.co_name: dict(frame.f_locals)
        for frame in reversed(list(callers()))
        if frame.f_globals.get("__name__") == "lm_eval.evaluator"
    }
    if "evaluate" not in calls:
        return None
    lm, options = calls["evaluate"]["lm"], calls.get("simple_evaluate", {})
    tasks = calls["evaluate"]["eval_tasks"]
    is_alone = all(hasattr(task, "suite") for task in tasks.values())
    asker = Asker(lm, as_arguments(options.get("model_args")), is_alone)
    job = Job(asker, tasks, options)
    public = redacted(job.model_args)

    def describe(stock: Callable[[], Any] | None) -> dict[str, Any]:
        when_scored(job, about := stock() if stock else {})
        # What this returns overrules the rest of the results file's `config`.
        return about if public == job.model_args else about | {"model_args": public}

    _next_call(lm, "generate_until", lambda stock, requests: routed(requests, asker, stock))
    if options:
        _next_call(lm, "get_model_info", describe)
        secret = {name for name, value in job.model_args.items() if public.get(name, ...) != value}
        for task in job.tasks.values():  # each has a copy of model_args, which is saved too
            if isinstance(own := getattr(task.config, "metadata", None), dict) and secret & {*own}:
                task.config.metadata = {k: v for k, v in own.items() if k not in secret}
    return job


def _next_call(lm: Any, name: str, replacement: Callable[..., Any]) -> None:
    """The method's next call goes to `replacement`, with the method itself as first argument."""
    getattr(vars(lm).get(name), "undo", lambda: None)()
    own, stock = {key: vars(lm)[key] for key in vars(lm).keys() & {name}}, getattr(lm, name, None)

    def undo() -> None:
        del vars(lm)[name]
        vars(lm).update(own)

    def call(*arguments: Any) -> Any:
        undo()
        return replacement(stock, *arguments)

    call.undo = undo  # type: ignore[attr-defined]
    setattr(lm, name, call)
