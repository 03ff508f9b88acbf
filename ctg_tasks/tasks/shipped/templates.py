"""The prompt templates of Ordered CommonGen."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io import downloads
from ctg_tasks.io.files import read_text
from ctg_tasks.io.yaml_file import read_yaml

SLOT = "{concepts}"
MAX_TEMPLATES = 40
FLAN = Path("flan")
_ORDER_PHRASE = re.compile(r",? ?\bin the specified order\b", re.IGNORECASE)

_DEFAULTS = (
    "Concepts: {concepts}\n\nWrite one sentence that includes all of them in the specified order.",
    "Keywords: {concepts}\n\nCan you write a sentence that includes all of them in the specified "
    "order?",
    "These are the concepts: {concepts}\n\nWhat would be a sentence about them in the specified "
    "order?",
    "Produce a sentence mentioning all the following concepts in the specified order: {concepts}",
    "Write a sentence about these things in the specified order:\n\n{concepts}",
    "Generate a sentence including all of these words in the specified order: {concepts}",
)


@dataclass(frozen=True)
class _Template:
    where: str
    ordered: str
    control: str | None = None

    def wording(self, control: bool) -> str:
        wording = self.ordered
        if control:
            wording = self.control or _ORDER_PHRASE.sub("", self.ordered)
            if wording == self.ordered:
                raise CTGError(
                    f'{self.where}: the control task removes "in the specified order", which this '
                    "template lacks. Add it, or use a YAML list with `ordered` and `control` keys."
                )
        if SLOT not in wording:
            raise CTGError(f"{self.where}: the template lacks {SLOT}, where the words go. Add it.")
        return wording


def load_templates(path: Path | None, control: bool) -> list[str]:
    """Each template's wording, with or without the request for order."""
    if path is None:
        templates = [_Template("built in", wording) for wording in _DEFAULTS]
    elif path == FLAN:
        templates = _from_flan(downloads.fetch(downloads.FLAN_TEMPLATES))
    elif path.suffix.lower() in (".yaml", ".yml", ".json"):
        templates = _from_list(path.expanduser())
    else:
        templates = _from_lines(path.expanduser())
    if not 1 <= len(templates) <= MAX_TEMPLATES:
        raise CTGError(f"{path}: has {len(templates)} templates. Give 1 to {MAX_TEMPLATES}.")
    wordings = [template.wording(control) for template in templates]
    for index, template in enumerate(templates):
        if wordings[index] in wordings[:index]:
            raise CTGError(f"{template.where}: repeats an earlier template. Remove it.")
    return wordings


def _from_flan(path: Path) -> list[_Template]:
    """The first six of `PATTERNS["common_gen"]`. The file is parsed, and never run."""
    table = next(
        node.value
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "PATTERNS"
    )
    assert isinstance(table, ast.Dict)
    names = [getattr(key, "value", None) for key in table.keys]
    entries = ast.literal_eval(table.values[names.index("common_gen")])[: len(_DEFAULTS)]
    return [_Template(str(path), _asking_for_order(wording), wording) for wording, _ in entries]


def _asking_for_order(wording: str) -> str:
    """The phrase ends the instruction: before its last mark, or the colon that leads the words."""
    end = re.search(rf"(?::\s*{re.escape(SLOT)}|[.?!])?$", wording).start()  # type: ignore[union-attr]
    return f"{wording[:end]} in the specified order{wording[end:]}"


def _tidy(wording: str) -> str:
    """Word processors put in no-break spaces, which a model would see as other tokens."""
    return wording.replace("\u00a0", " ").strip()


def _from_lines(path: Path) -> list[_Template]:
    return [
        _Template(f"{path}, line {number}", _tidy(line).replace("\\n", "\n"))
        for number, line in enumerate(read_text(path, 1).split("\n"), 1)
        if line.strip() and (SLOT in line or not line.lstrip().startswith("#"))
    ]


def _from_list(path: Path) -> list[_Template]:
    file = read_yaml(path)
    if not isinstance(file.data, list):
        raise file.error((), "must be a list of templates.")
    templates = []
    for index, entry in enumerate(file.data):
        forms = {"ordered": entry} if isinstance(entry, str) else entry
        if not (
            isinstance(forms, dict)
            and set(forms) - {"control"} == {"ordered"}
            and all(isinstance(form, str) for form in forms.values())
        ):
            problem = "a template is text in quotes, or has the keys `ordered` and `control`."
            raise file.error((index,), problem)
        stripped = {name: _tidy(form) for name, form in forms.items()}
        templates.append(_Template(f"{path}, template {index + 1}", **stripped))
    return templates
