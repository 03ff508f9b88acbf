"""Installing a spaCy pipeline. spaCy's own are not on PyPI, so pip cannot depend on them."""

import importlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Mapping
from importlib.metadata import Distribution
from pathlib import Path

from ctg_tasks.errors import CTGError
from ctg_tasks.parsing.parser_load import DEFAULT_PARSER, ParserMissingError, load_parser

_CONDA_CLIENTS = ("micromamba", "mamba", "conda")
_PIPELINE_NAME = re.compile(r"[a-z]{2,3}(_[a-z0-9]+)+")


def install_parser(name: str = DEFAULT_PARSER) -> str:
    """Install a pipeline into the running environment unless it loads, and say what was done."""
    try:
        load_parser(name)
    except ParserMissingError:
        pass
    else:
        return f"The parser {name} is already installed."
    if not _PIPELINE_NAME.fullmatch(name):
        raise CTGError(
            f'"{name}" is neither a folder nor the name of a spaCy pipeline, such as '
            f"{DEFAULT_PARSER}."
        )
    client = next(filter(None, map(shutil.which, _CONDA_CLIENTS)), None)
    if client:
        _install_from_conda_forge(name, client)
    else:
        remedy = "Check the name and the network, or put micromamba on the PATH to use conda-forge."
        _run([sys.executable, "-m", "spacy", "download", name], name, remedy)
    importlib.invalidate_caches()
    # spaCy looks for its plugins only when it is imported, so this process may not know them.
    probe = f"from {load_parser.__module__} import load_parser; load_parser({name!r})"
    _run([sys.executable, "-c", probe], name, "It was fetched, but cannot be used.")
    return f"Installed the parser {name} from {'conda-forge' if client else 'spaCy'}."


def _install_from_conda_forge(name: str, client: str) -> None:
    import spacy

    series = ".".join(spacy.about.__version__.split(".")[:2])  # a pipeline fits one series
    remedy = f"Check the name and the network, or run `python -m spacy download {name}`."
    with tempfile.TemporaryDirectory(prefix="ctg-parser-") as scratch:
        command = [client, "create", "--yes", "--quiet", "--prefix", str(Path(scratch, "prefix"))]
        command += ["--override-channels", "--channel", "conda-forge", "--no-deps"]
        settings = {}
        if Path(client).stem.lower() != "micromamba":
            # conda will not link a Python package into a prefix without Python, but it unpacks it.
            command.append("--download-only")
            settings["CONDA_PKGS_DIRS"] = str(Path(scratch, "packages"))
        _run([*command, f"spacy-model-{name.lower()}={series}"], name, remedy, settings)
        record = next(Path(scratch).rglob(f"{name}-*.dist-info"), None)
        if record is None or not (record.parent / name).is_dir():
            raise CTGError(f"conda-forge's package does not hold {name}. {remedy}")
        # The transformer pipeline needs a further library, which is on PyPI.
        if needs := Distribution.at(record).requires:
            by_hand = f"Install {', '.join(needs)} yourself, and try again."
            _run([sys.executable, "-m", "pip", "install", "--", *needs], name, by_hand)
        # The record goes last: spaCy takes it as the sign of a complete installation.
        _copy_to_site_packages([record.parent / name, record])


def _copy_to_site_packages(folders: list[Path]) -> None:
    site_packages = Path(sysconfig.get_path("purelib"))
    try:
        for folder in folders:
            shutil.copytree(folder, site_packages / folder.name, dirs_exist_ok=True)
    except OSError as error:
        raise CTGError(
            f"cannot write the parser to {site_packages}: {error}. Run `ctg setup` in a virtual "
            "environment that you can write to."
        ) from error


def _run(
    command: list[str], name: str, remedy: str, settings: Mapping[str, str] | None = None
) -> None:
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **(settings or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise CTGError(f"could not install the parser {name}: {error}. {remedy}") from error
    if done.returncode:
        last_lines = "\n".join(done.stdout.strip().splitlines()[-5:])
        raise CTGError(
            f"could not install the parser {name}. {remedy}\n"
            f"{Path(command[0]).name} said:\n{last_lines}"
        )
