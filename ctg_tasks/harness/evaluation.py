"""One run of lm-eval in this process.

It goes through `evaluate`. `simple_evaluate` would also seed every generator, index lm-eval's
own tasks, start git and pip, and return nothing on any process but a machine's first.
"""

import time
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from lm_eval import evaluate
from lm_eval.tasks import TaskManager
from lm_eval.utils import hash_string

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.harness.options import Options
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.runs.identity import known_model_args, public_settings, weights_name
from ctg_tasks.tasks.catalog import TASK_CONFIGS


def load_tasks(options: Options, model_args: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """lm-eval's `tasks` and `groups`. Loading them finds mistakes before any model is needed."""
    manager = TaskManager(
        include_path=[TASK_CONFIGS, *options.include_paths],
        include_defaults=False,
        metadata=known_model_args(model_args) | options.settings.to_metadata(),
    )
    if unknown := [name for name in options.tasks if name not in manager.all_tasks]:
        raise CTGError(f'lm-eval cannot find "{unknown[0]}". It reads UTF-8 files named *.yaml.')
    try:
        loaded = manager.load(list(options.tasks))
    except ValueError as error:
        raise CTGError(str(error)) from None
    for task in loaded["tasks"].values():
        task.set_config("generation_kwargs", options.gen_kwargs, update=True)
        task.set_config("num_fewshot", options.settings.num_fewshot)
    return dict(loaded)


def requests_of(task: Any, options: Options, lm: Any) -> list[OurRequest]:
    """A task's requests as this back end would get them, outside a run of lm-eval."""
    _check_chat_template(lm, options)
    return list(task.build_requests(lm, options.system_instruction, limit=options.limit))


def run_tasks(
    lm: Any, options: Options, backend: str, model_args: Mapping[str, Any]
) -> dict[str, Any] | None:
    """The results as lm-eval saves them, with their `samples`. None on all processes but one."""
    _check_chat_template(lm, options)
    start = time.time()
    tasks = load_tasks(options, model_args)
    results = evaluate(lm, tasks, options.limit, system_instruction=options.system_instruction)
    if results is None:
        return None
    timing = {"date": start, "total_evaluation_time_seconds": str(time.time() - start)}
    return {**results, **describe_job(lm, options, backend, model_args), **timing}


def describe_job(
    lm: Any, options: Options, backend: str, model_args: Mapping[str, Any]
) -> dict[str, Any]:
    """What a results file says of the model and the job."""
    uses_template = Abilities.of(lm).chat_template_for(options.settings) is not None
    template = lm.chat_template(True) if uses_template else None
    model_info = lm.get_model_info() if hasattr(lm, "get_model_info") else {}
    return {
        "config": {
            "model": backend,
            "model_args": dict(model_args),
            **model_info,
            "batch_size": getattr(lm, "batch_size", None),
            "device": getattr(lm, "device", None),
            "limit": options.limit,
            "gen_kwargs": public_settings(options.gen_kwargs) or None,
        },
        "date": time.time(),
        "model_source": backend,
        "model_name": weights_name(known_model_args(model_args)) or backend,
        "system_instruction": options.system_instruction,
        "chat_template": template,
        "chat_template_sha": hash_string(template) if template else None,
        **{f"{name}_version": version(name) for name in ("lm_eval", "transformers")},
    }


def _check_chat_template(lm: Any, options: Options) -> None:
    if options.chat_template and Abilities.of(lm).apply_chat_template is None:
        raise CTGError("A chat template was asked for, but the model has none. Leave that out.")
