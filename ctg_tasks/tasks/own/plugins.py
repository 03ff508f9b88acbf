"""A team's own constraint classes."""

import hashlib
import importlib
import importlib.util
import sys
import traceback
from pathlib import Path

from ctg_tasks.tasks.definition import Definition


def load_plugins(definition: Definition) -> list[str]:
    """Import the suite's plugins, and return a digest of each one's source for the signature."""
    digests = []
    for index, name in enumerate(definition.suite.plugins):
        try:
            digests.append(load_plugin(str(definition.beside(name)) if _is_file(name) else name))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            line = f" (line {frame.lineno})" if frame.filename.endswith(Path(name).name) else ""
            problem = f"{name} could not be loaded: {type(error).__name__}: {error}{line}"
            raise definition.error(("plugins", index), problem) from None
    return digests


def _is_file(name: str) -> bool:
    return name.endswith(".py")


def load_plugin(name: str) -> str:
    """Import a .py file or an installed module. Defining a constraint class registers it."""
    if not _is_file(name):
        source = importlib.import_module(name).__file__
        return _digest(Path(source).read_bytes() if source else b"")
    code = Path(name).read_bytes()
    module_name = f"ctg_plugin_{_digest(code)}"
    spec = importlib.util.spec_from_loader(module_name, loader=None)
    assert spec is not None
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    module.__file__ = name
    # Compiled from these very bytes: cached bytecode could be older than the signed source.
    exec(compile(code, name, "exec"), vars(module))
    return _digest(code)


def _digest(code: bytes) -> str:
    return hashlib.sha256(code.replace(b"\r\n", b"\n")).hexdigest()[:12]
