"""The `lm_eval` command, less the 20 seconds in which it lists its own tasks and pip's packages."""

from functools import partialmethod

from lm_eval import evaluator
from lm_eval.__main__ import cli_evaluate
from lm_eval.tasks import TaskManager

if __name__ == "__main__":
    TaskManager.__init__ = partialmethod(TaskManager.__init__, include_defaults=False)
    evaluator.add_env_info = lambda results: None
    cli_evaluate()
