"""One run of lm-eval in this process.

It goes through `evaluate`. `simple_evaluate` would also seed every generator, index lm-eval's
own tasks, start git and pip, and return nothing on any process but a machine's first.
"""

import hashlib
import time
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from lm_eval import evaluate
from lm_eval.tasks import TaskManager

from ctg_tasks.core.errors import CTGError
from ctg_tasks.harness.options import Options
from ctg_tasks.runs.identity import known_model_args, public_settings, weights_name
from ctg_tasks.tasks.catalog import TASK_CONFIGS


def load_tasks(options: Options, model_args: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """lm-eval's `tasks` and `groups`. Loading them finds mistakes before any model is needed."""
    manager = TaskManager(
        include_path=[TASK_CONFIGS, *options.include_paths],
        include_defaults=False,
        metadata=known_model_args(model_args) | options.settings.to_metadata(),
    )
    for name in set(options.tasks) - set(manager.all_tasks):
        raise CTGError(f'lm-eval cannot find "{name}". It reads UTF-8 files named *.yaml.')
    try:
        loaded = manager.load(list(options.tasks))
    except ValueError as error:
        raise CTGError(str(error)) from None
    for task in loaded["tasks"].values():
        task.set_config("generation_kwargs", options.gen_kwargs, update=True)
        task.set_config("num_fewshot", options.settings.num_fewshot)
    return dict(loaded)


def requests_of(task: Any, options: Options, template: Any) -> list[Any]:
    """As a model with this chat template, or with None, would get them. Nothing is scored."""
    asked = _asked(options, template is not None)
    task.build_all_requests(chat_template=template, will_score=False, **asked)
    return list(task.instances)


def run_tasks(
    lm: Any, options: Options, backend: str, model_args: Mapping[str, Any], chat: bool
) -> dict[str, Any] | None:
    """The results as lm-eval saves them, with their `samples`. None on all processes but one."""
    start = time.time()
    results = evaluate(lm, load_tasks(options, model_args), **_asked(options, chat))
    if results is None:
        return None
    about = {"date": start, "total_evaluation_time_seconds": str(time.time() - start)}
    return {**results, **described(lm, options, backend, model_args, chat), **about}


def described(
    lm: Any, options: Options, backend: str, model_args: Mapping[str, Any], chat: bool
) -> dict[str, Any]:
    """What a results file says of the model and the job."""
    template = lm.chat_template(True) if chat else None
    about_model = lm.get_model_info() if hasattr(lm, "get_model_info") else {}
    return {
        "config": {
            "model": backend,
            "model_args": dict(model_args),
            **about_model,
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
        "chat_template_sha": hashlib.sha256(template.encode()).hexdigest() if template else None,
        **{f"{name}_version": version(name) for name in ("lm_eval", "transformers")},
    }


def _asked(options: Options, chat: bool) -> dict[str, Any]:
    return {
        "limit": options.limit,
        "system_instruction": options.system_instruction,
        "apply_chat_template": chat,
        "fewshot_as_multiturn": chat,
    }
