"""All that touches lm-eval. Suites name `ctg_tasks.harness.SuiteTask` as their class."""

from typing import Any


def __getattr__(name: str) -> Any:
    # Late, so that importing a light module of this package does not load lm-eval.
    if name == "SuiteTask":
        from ctg_tasks.harness.task import SuiteTask

        return SuiteTask
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
