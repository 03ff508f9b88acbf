"""Finding task definitions by name, without loading lm-eval."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.io.files import read_text, write_atomically
from ctg_tasks.io.yaml_file import MAX_MEGABYTES, YamlFile, read_yaml
from ctg_tasks.tasks.definition import (
    TASK_NAME,
    Definition,
    Role,
    default_headline,
    parse_definition,
)

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel has the folder inside the package, and a checkout beside it.
_IN_WHEEL = _PACKAGE / "task_configs"
TASK_CONFIGS = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parent / "task_configs"
YAML_SUFFIXES = (".yaml", ".yml")


@cache
def shipped_files() -> dict[str, YamlFile]:
    files = map(read_yaml, sorted(TASK_CONFIGS.rglob("*.yaml")))
    return {file.data.get("group") or file.data["task"]: file for file in files}


def suite_files(folder: Path, groups_too: bool = False) -> Iterator[Path]:
    """The YAML files under a folder that look like ctg suites, whether or not they parse."""
    pattern = r"ctg_tasks\.|^suite\s*:" + (r"|^group\s*:" if groups_too else "")
    for path in sorted(folder.rglob("*.y*ml")):
        if path.suffix in YAML_SUFFIXES and "site-packages" not in path.relative_to(folder).parts:
            try:
                text = read_text(path, 100 * MAX_MEGABYTES)
            except CTGError:
                continue
            if re.search(pattern, text, re.MULTILINE):
                yield path


def _is_group(file: YamlFile) -> bool:
    return isinstance(file.data, dict) and "group" in file.data


class Catalog:
    """The shipped tasks and groups, and those in the users' `include_paths`."""

    def __init__(self, include_paths: Iterable[Path] = ()) -> None:
        self.files = dict(shipped_files())
        self.include_paths: list[Path] = []
        for path in include_paths:
            self.include(Path(path))

    def include(self, path: Path) -> list[str]:
        """Add a suite file or a folder of them, and return the names that it defines."""
        if not path.exists():
            raise CTGError(f"{path}: does not exist. Give a suite's YAML file or its folder.")
        self.include_paths.append(path if path.is_dir() else path.parent)
        names = []
        found = suite_files(path, groups_too=True) if path.is_dir() else [path]
        # Groups come last, once their members are known.
        for file in sorted((read_yaml(source.resolve()) for source in found), key=_is_group):
            if _is_group(file) and path.is_dir() and not self._knows_members(file):
                continue  # a group of lm-eval's other tasks
            name = str(file.data["group"]) if _is_group(file) else parse_definition(file).name
            self._add(name, file)
            names.append(name)
        return names

    def folders_for_lm_eval(self) -> list[Path]:
        """List the include folders, and raise if a second file there has one of our tasks' names.

        lm-eval looks a name up in the whole folder, so it might run that other file.
        """
        folders = list(dict.fromkeys(self.include_paths))
        for path in (path for folder in folders for path in suite_files(folder)):
            try:
                file = read_yaml(path.resolve())
            except CTGError:
                continue  # lm-eval skips a broken neighbour too
            if isinstance(file.data, dict) and str(file.data.get("task")) in self.files:
                self._add(file.data["task"], file)
        return folders

    def _add(self, name: str, file: YamlFile) -> None:
        earlier = self.files.setdefault(name, file)
        if earlier.path != file.path and earlier.data != file.data:
            raise file.error(("task",), f'"{name}" is taken by {earlier.path}. Rename one.')

    def _knows_members(self, group: YamlFile) -> bool:
        members = group.data.get("task")
        return isinstance(members, list) and all(str(name) in self.files for name in members)

    def names(self, tasks: str | Iterable[str]) -> list[str]:
        """Resolve a list or comma-separated string to task names. A path includes its suites."""
        names = []
        for entry in [tasks] if isinstance(tasks, str) else tasks:
            for name in filter(None, map(str.strip, str(entry).split(","))):
                if name in self.files:
                    names.append(name)
                elif name.lower().endswith(YAML_SUFFIXES) or Path(name).is_dir():
                    names += self.include(Path(name))
                else:
                    raise CTGError(
                        f'There is no task "{name}". {suggest(name, self.files)} '
                        "`ctg tasks` lists them; give your own suite with --include-path."
                    )
        if not names:
            raise CTGError("No task was named. `ctg tasks` lists them.")
        return list(dict.fromkeys(names))

    def members(self, name: str) -> list[str] | None:
        """The direct members of a group, or None for a task."""
        file = self.files[name]
        if not _is_group(file):
            return None
        members = file.data.get("task")
        if not isinstance(members, list) or not all(isinstance(member, str) for member in members):
            raise file.error(("task",), "must be a list of task names.")
        return members

    def definitions(self, tasks: str | Iterable[str]) -> list[Definition]:
        """Parse the named tasks, in order, with each group replaced by its members."""
        pending = self.names(tasks)
        seen = set()
        found = []
        while pending:
            if (name := pending.pop(0)) in seen:
                continue
            seen.add(name)
            if (members := self.members(name)) is None:
                found.append(parse_definition(self.files[name]))
            else:
                pending[:0] = self.names(members)
        return found


def is_shipped(definition: Definition) -> bool:
    """Whether a definition is one of ours, unchanged."""
    shipped = shipped_files().get(definition.name)
    return shipped is not None and shipped.data == definition.file.data


@cache
def role_by_name(task: str, *metrics: str) -> Role:
    """A task's title and headline (main metric), for figures that were stored without them."""
    role = Role(task, default_headline(metrics))
    if (file := shipped_files().get(task)) and not _is_group(file):
        shipped = parse_definition(file).role(metrics)
        return shipped if shipped.headline in metrics else replace(shipped, headline=role.headline)
    return role


def write_starter(path: Path) -> Path:
    """Write the starter suite to `path` with the suffix .yaml, and never over another file."""
    name = path.name.removesuffix(".yaml")
    if not TASK_NAME.fullmatch(name):
        raise CTGError(f'"{name}" is no task name. Use a letter, then letters, digits or _.')
    if name in shipped_files():
        raise CTGError(f'"{name}" is the name of a shipped task. Choose another.')
    path = path.with_name(f"{name}.yaml")
    if path.exists():
        raise CTGError(f"{path} exists, and was left as it is. Choose another name.")
    text = Path(__file__).with_name("starter.yaml").read_text("utf-8")
    write_atomically(path, text.replace("NAME", name).encode())
    return path
