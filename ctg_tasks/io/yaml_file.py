"""YAML whose mistakes can be reported by line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import read_text

MAX_MEGABYTES = 1
MAX_DEPTH = 40
MAX_VALUES = 200_000

FieldPath = tuple[str | int, ...]


class _Loader(yaml.SafeLoader):
    """Keeps `!function` as text, and reads no, on and yes as the words that they are."""


_Loader.add_constructor("!function", lambda loader, node: node.value)
_Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda loader, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)


@dataclass(frozen=True)
class YamlFile:
    """Parsed YAML. Data that came from no file has no `root`, and so no line numbers."""

    path: Path
    data: Any
    root: yaml.Node | None = None

    def error(self, field: FieldPath, problem: str) -> CTGError:
        line = "" if self.root is None else f", line {_line_of(self.root, field)}"
        name = f", {'.'.join(map(str, field))}" if field else ""
        return CTGError(f"{self.path}{line}{name}: {problem}")


def read_yaml(path: Path) -> YamlFile:
    text = read_text(path, MAX_MEGABYTES)
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            raise CTGError(f"{path}: is empty.")
        _check_nodes(root, path)
        return YamlFile(path, loader.construct_document(root), root)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        line = f", line {mark.line + 1}" if mark else ""
        problem = ", ".join(filter(None, [error.context, error.problem]))
        remedy = "Indent with spaces, and put quotes around text that holds a colon."
        raise CTGError(f"{path}{line}: is not valid YAML ({problem}). {remedy}") from None
    except RecursionError:
        raise CTGError(f"{path}: is nested more deeply than the limit of {MAX_DEPTH}.") from None
    except CTGError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise CTGError(f"{path}: is not valid YAML ({error}).") from None


def _check_nodes(root: yaml.Node, path: Path) -> None:
    """Refuses repeated keys, and aliases that loop or multiply beyond reason."""
    pending, seen = [(root, 1)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if depth > MAX_DEPTH or seen + len(pending) > MAX_VALUES:
            raise CTGError(
                f"{path}, line {node.start_mark.line + 1}: goes beyond the limits of "
                f"{MAX_DEPTH} levels and {MAX_VALUES:,} values. Move long lists to a file."
            )
        if isinstance(node, yaml.SequenceNode):
            pending.extend((child, depth + 1) for child in node.value)
        elif isinstance(node, yaml.MappingNode):
            keys = set()
            for key, child in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in keys:
                        where = f"{path}, line {key.start_mark.line + 1}"
                        raise CTGError(f'{where}: the key "{key.value}" appears twice. Keep one.')
                    keys.add(key.value)
                pending += [(key, depth + 1), (child, depth + 1)]


def _line_of(node: yaml.Node, field: FieldPath) -> int:
    """The line of the field, or of the nearest one around it that the file has."""
    mark = node.start_mark
    for step in field:
        if isinstance(node, yaml.MappingNode):
            entries = {str(key.value): (key, child) for key, child in node.value}
        elif isinstance(node, yaml.SequenceNode):
            entries = {str(index): (child, child) for index, child in enumerate(node.value)}
        else:
            break
        if str(step) not in entries:
            break
        key, node = entries[str(step)]
        mark = key.start_mark
    return mark.line + 1
