"""The suite that `ctg new` writes."""

from pathlib import Path

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import write_atomically
from ctg_tasks.tasks.catalog import shipped_files
from ctg_tasks.tasks.definition import SUITE_FORMAT, TASK_CLASS, TASK_NAME

_STARTER = """\
task: "NAME"
class: !function TASK_CLASS
metadata:
  version: 1  # raise it when a change should keep old scores apart from new ones
suite:
  format: SUITE_FORMAT
  description: Put one of our words in a given sentence

  # One prompt for every value of a range, with `draws` different words each.
  constraint:
    kind: word_in_sentence
    word: {draw: [harbor, lantern, meadow, ticket, whistle, ladder]}  # or {draw: words.txt}
    sentence: {from: 1, to: 5}                                        # or {each: [1, 3, 5]}
  draws: 4

  # Or, in place of `constraint` and `draws`, one prompt a row of a JSON Lines or CSV file:
  # file: items.csv

  # prompt: "Write a bedtime story. Rule: {constraint}."
  # metrics: [csr, partial_credit]
  # max_new_tokens: 300
  # plugins: [my_constraints.py]  # constraint classes of your own
"""


def write_starter(path: Path) -> Path:
    """Writes `path` with the suffix .yaml, and never over another file."""
    name = path.name.removesuffix(".yaml")
    if not TASK_NAME.fullmatch(name):
        raise CTGError(f'"{name}" is no task name. Use a letter, then letters, digits or _.')
    if name in shipped_files():
        raise CTGError(f'"{name}" is the name of a shipped task. Choose another.')
    path = path.with_name(f"{name}.yaml")
    if path.exists():
        raise CTGError(f"{path} exists, and was left as it is. Choose another name.")
    text = _STARTER.replace("TASK_CLASS", TASK_CLASS).replace("SUITE_FORMAT", str(SUITE_FORMAT))
    write_atomically(path, text.replace("NAME", name).encode())
    return path
