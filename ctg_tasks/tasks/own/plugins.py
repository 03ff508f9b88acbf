"""Importing a team's own constraint classes. Defining a class registers its kind."""

import hashlib
import importlib
import sys
import traceback
from pathlib import Path
from types import ModuleType

from ctg_tasks.tasks.definition import Definition


def load_plugins(definition: Definition) -> list[str]:
    """Import the suite's plugins, and return a digest of each one's source for the signature."""
    digests = []
    for index, name in enumerate(definition.suite.plugins):
        try:
            digests.append(_import_plugin(name, definition))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            line = f" (line {frame.lineno})" if frame.filename.endswith(Path(name).name) else ""
            problem = f"{name} could not be loaded: {type(error).__name__}: {error}{line}"
            raise definition.error(("plugins", index), problem) from None
    return digests


def _import_plugin(name: str, definition: Definition) -> str:
    if not name.endswith(".py"):
        source = importlib.import_module(name).__file__
        return _digest(Path(source).read_bytes() if source else b"")
    path = definition.resolve_path(name)
    code = path.read_bytes()
    module = ModuleType(f"ctg_plugin_{_digest(code)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Compiled from these very bytes: cached bytecode could be older than the signed source.
    exec(compile(code, path, "exec"), vars(module))
    return _digest(code)


def _digest(code: bytes) -> str:
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()[:12]
