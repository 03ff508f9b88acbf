"""lm-eval shows a task neither the model nor the results file, so we find the job that calls it.

Only that job's back end is changed, for one call of each of two methods, and only for our requests.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lm_eval.api.model import LM, CachingLM
from lm_eval.defaults import DEFAULT_OTHER_SEED

from ctg_tasks.core.callers import callers
from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.completer import Completer
from ctg_tasks.harness.request import generate_apart
from ctg_tasks.runs.identity import as_arguments, redacted


@dataclass(frozen=True)
class Job:
    """`options` are the arguments of `simple_evaluate`, and empty if that did not start it."""

    completer: Completer
    tasks: Mapping[str, Any]
    options: Mapping[str, Any]
    model_args: dict[str, Any]
    is_the_command: bool  # `lm_eval` started it, and not a user's program

    @property
    def output_path(self) -> str | None:
        return getattr(self.options.get("evaluation_tracker"), "output_path", None)

    @property
    def loses_responses(self) -> bool:
        """It is the `lm_eval` command, without --output_path or without --log_samples."""
        tracker = self.options.get("evaluation_tracker")
        return tracker is not None and not (tracker.output_path and self.options["log_samples"])


def join_calling_job(task: str, when_scored: Callable[[Job, dict[str, Any]], None]) -> Job | None:
    """Sends the calling job's requests of ours through a `Completer`. None if there is no job.

    `when_scored` gets what lm-eval knows of the model, once every benchmark has its figures.
    """
    variables = _variables_of("evaluate")
    if not {"lm", "eval_tasks"} <= variables.keys():
        _refuse_other_loops(task)
        return None
    lm = variables["lm"]
    tasks = variables["eval_tasks"]
    options = _variables_of("simple_evaluate")
    model_args = as_arguments(options.get("model_args"))
    only_our_tasks = all(hasattr(other, "suite") for other in tasks.values())
    completer = Completer(lm, _seed_of(options) | model_args, only_our_tasks)
    is_the_command = any(f.f_globals.get("__name__") == "lm_eval._cli.run" for f in callers())
    job = Job(completer, tasks, options, model_args, is_the_command)
    public_args = redacted(model_args)

    def generate_until(original: Any, requests: list[Any]) -> list[Any]:
        return generate_apart(requests, job.completer.complete, original)

    def get_model_info(original: Any) -> dict[str, Any]:
        """lm-eval calls this once, after scoring. So it serves as a hook for the job's end."""
        info: dict[str, Any] = original() if original else {}  # not every back end has one
        when_scored(job, info)
        # This overrules the results file's own `model_args`, which keeps secrets out of it.
        return info if public_args == model_args else info | {"model_args": public_args}

    _replace_next_call(lm, "generate_until", generate_until)
    if options:
        _replace_next_call(lm, "get_model_info", get_model_info)
        secrets = {name for name, value in model_args.items() if public_args.get(name) != value}
        _remove_from_metadata(tasks, secrets)
    return job


def _seed_of(options: Mapping[str, Any]) -> dict[str, int]:
    """--seed as a model's argument, unless it is the default. lm-eval sends it to no server."""
    seed = options.get("torch_random_seed")
    return {} if seed in (None, DEFAULT_OTHER_SEED) else {"seed": seed}


def _variables_of(function: str) -> dict[str, Any]:
    """The local variables of the nearest call of one of lm-eval's evaluator functions."""
    for frame in callers():
        is_evaluator = frame.f_globals.get("__name__") == "lm_eval.evaluator"
        if is_evaluator and frame.f_code.co_name == function:
            return dict(frame.f_locals)
    return {}


def _refuse_other_loops(task: str) -> None:
    """Raises if a caller holds a model, whose answers would then not go through a `Completer`."""
    values = [value for frame in callers() for value in frame.f_locals.values()]
    if any(issubclass(type(value), LM | CachingLM) for value in values):
        raise CTGError(
            f"{task} is not being run by an `evaluate` of lm-eval that we know. It could not apply "
            "the model's chat template, turn off its penalties or give it room to reason, so its "
            "score could be wrong. With lm-eval 0.4.13, run: "
            f"lm_eval --tasks {task} --model hf --model_args pretrained=MODEL. "
            f"For a loop of your own, use `ctg export {task}` and `ctg score`."
        )


def _remove_from_metadata(tasks: Mapping[str, Any], secrets: set[str]) -> None:
    """Each task's metadata has a copy of `model_args`, and lm-eval saves it."""
    for task in tasks.values():
        metadata = getattr(task.config, "metadata", None)
        if isinstance(metadata, dict) and not secrets.isdisjoint(metadata):
            task.config.metadata = {k: v for k, v in metadata.items() if k not in secrets}


def _replace_next_call(lm: Any, name: str, replacement: Callable[..., Any]) -> None:
    """The method's next call goes to `replacement`, with the method itself as first argument."""
    attributes = vars(lm)
    if undo_earlier := getattr(attributes.get(name), "undo", None):  # another task's, of this job
        undo_earlier()
    overridden = {name: attributes[name]} if name in attributes else {}
    original = getattr(lm, name, None)

    def undo() -> None:
        del attributes[name]
        attributes.update(overridden)

    def call(*arguments: Any) -> Any:
        undo()
        return replacement(original, *arguments)

    call.undo = undo  # type: ignore[attr-defined]
    setattr(lm, name, call)
