"""Lets stock lm-eval find the ctg tasks, for which it has no plugin mechanism.

`ctg_tasks.pth` imports this at every Python start. So it uses the standard library alone, does
nothing until lm-eval imports one of a few modules, and never lets an error of ours escape.
Set CTG_NO_HOOK=1 to turn it off.
"""

import os
import sys

TYPE_CHECKING = False  # importing `typing` would cost more than the rest of this file
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType


# Each module of lm-eval, with its class, and our module and function that are given that class.
_PATCHES = {
    "lm_eval.tasks.manager": ("TaskManager", "discovery", "install"),
    "lm_eval.models.huggingface": ("HFLM", "weights", "watch_loading"),
    "lm_eval.models.vllm_causallms": ("VLLM", "vllm", "keep_template_args"),
}


class _AfterImport:
    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name not in _PATCHES:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_install(module: "ModuleType") -> None:
            execute(module)
            _install(module)

        # The loader was made for this one module, so nothing else is affected.
        spec.loader.exec_module = execute_then_install  # type: ignore[method-assign]
        return spec


def _install(module: "ModuleType") -> None:
    from importlib import import_module

    kind, ours, function = _PATCHES[module.__name__]
    try:
        patch = getattr(import_module(f"ctg_tasks.harness.patches.{ours}"), function)
        patch(getattr(module, kind))
    except Exception as error:
        print(f"ctg-tasks could not add its tasks to lm-eval: {error!r}", file=sys.stderr)


if os.environ.get("CTG_NO_HOOK", "") in ("", "0"):
    sys.meta_path.insert(0, _AfterImport())
    for _name, (_kind, *_) in _PATCHES.items():
        if hasattr(sys.modules.get(_name), _kind):
            _install(sys.modules[_name])
