"""Loading, naming and installing a spaCy pipeline. spaCy's own are not on PyPI."""

import hashlib
import importlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.settings import DEFAULT_PARSER
from ctg_tasks.parsing.ud.labels import REWRITTEN_LABELS, UNIVERSAL_LABELS

if TYPE_CHECKING:
    from spacy.language import Language

_CONDA_CLIENTS = ("micromamba", "mamba", "conda")
_PIPELINE_NAME = re.compile(r"[a-z]{2,3}(_[a-z0-9]+)+")


class ParserMissingError(CTGError):
    """No pipeline of that name is installed, and no folder has that path."""


@dataclass(frozen=True, slots=True)
class Parser:
    """A pipeline, whether its trees must be rewritten into UD, and the labels that result."""

    nlp: "Language"
    needs_rewrite: bool
    labels: frozenset[str]


def load_parser(name: str = DEFAULT_PARSER) -> Parser:
    """Load the spaCy pipeline with this package name or in this folder, once."""
    if not isinstance(name, str) or not name.strip():
        raise CTGError(f"the parser must be a spaCy pipeline's name or folder, not {name!r}")
    return _load(name)


def parser_versions(name: str = DEFAULT_PARSER) -> dict[str, str]:
    """Identify a parser for the signature. No path goes into it, so that machines can agree."""
    import spacy

    meta = load_parser(name).nlp.meta
    versions = {
        "spacy": spacy.about.__version__,
        "parser": f"{meta['lang']}_{meta['name']}-{meta['version']}",
    }
    if folder := _folder(name):
        # Every pipeline that a user trains is called en_pipeline-0.0.0 unless renamed.
        versions["parser_weights"] = _hash_folder(folder)
    return versions


@cache
def _load(name: str) -> Parser:
    """Load a pipeline, and parse one sentence to learn whether it gives ClearNLP or UD labels."""
    nlp, subject = _load_pipeline(name), f'the spaCy pipeline "{name}"'
    try:
        probe = nlp("The cat sat on the mat and watched a small bird.")
    except Exception as error:
        raise CTGError(f"{subject} cannot parse a sentence: {error}") from error
    if not probe.has_annotation("DEP"):
        problem = "has no dependency parser, so it cannot check relations"
        raise CTGError(f"{subject} {problem}. Use one that has, such as {DEFAULT_PARSER}.")
    declared = {
        label
        for component, labels in nlp.pipe_labels.items()
        if "token.dep" in nlp.get_pipe_meta(component).assigns
        for label in labels
    }
    labels = declared | {token.dep_ for token in probe if token.dep_}
    if "pobj" in labels:  # only ClearNLP has it
        if not (probe.has_annotation("TAG") and probe.has_annotation("POS")):
            raise CTGError(
                f"{subject} gives ClearNLP labels but no parts of speech, which the rewrite into "
                "Universal Dependencies needs. Keep its tagger and attribute_ruler."
            )
        return Parser(nlp, needs_rewrite=True, labels=REWRITTEN_LABELS)
    if foreign := {dep for dep in labels if dep.lower().split(":")[0] not in UNIVERSAL_LABELS}:
        raise CTGError(
            f"{subject} gives labels that are neither Universal Dependencies v2 nor ClearNLP "
            f"({', '.join(sorted(foreign)[:5])}). Use another, such as {DEFAULT_PARSER}."
        )
    return Parser(nlp, needs_rewrite=False, labels=frozenset(map(str.lower, declared)))


def _load_pipeline(name: str) -> "Language":
    import spacy

    folder = _folder(name)
    if not (folder or spacy.util.is_package(name) or name.startswith("blank:")):
        remedy = (
            "Run `ctg setup` to get it."
            if name == DEFAULT_PARSER
            else f"Check the name or folder. `ctg setup --metadata ctg_parser={name}` gets it "
            "if it is one of spaCy's."
        )
        raise ParserMissingError(f'the spaCy pipeline "{name}" is not installed. {remedy}')
    try:
        return spacy.load(folder or name)
    except Exception as error:  # a pipeline runs its own code, so anything can be raised
        raise CTGError(f'"{name}" does not load as a spaCy pipeline: {error}') from error


def _folder(name: str) -> Path | None:
    """The folder that `name` means. As in spaCy, an installed package comes first."""
    import spacy

    try:
        path = Path(name).expanduser()
        return path if path.is_dir() and not spacy.util.is_package(name) else None
    except (OSError, RuntimeError):  # too long to be a path, or the home of an unknown user
        return None


def _hash_folder(folder: Path) -> str:
    """Digest a pipeline's weights and tokenizer. Its other top-level files hold training paths."""
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")):
        is_hidden = any(part.startswith((".", "__pycache__")) for part in name.split("/"))
        if (folder / name).is_file() and not is_hidden and ("/" in name or name == "tokenizer"):
            digest.update(name.encode() + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()[:12]


def install_parser(name: str = DEFAULT_PARSER) -> str:
    """Install a pipeline into the running environment unless it loads, and say what was done."""
    import spacy

    with suppress(ParserMissingError):
        load_parser(name)
        return f"The parser {name} is already installed."
    if not _PIPELINE_NAME.fullmatch(name):
        problem = f"is neither a folder nor the name of a spaCy pipeline, such as {DEFAULT_PARSER}"
        raise CTGError(f'"{name}" {problem}.')
    client = next(filter(None, map(shutil.which, _CONDA_CLIENTS)), None)
    series = ".".join(spacy.about.__version__.split(".")[:2])  # a pipeline fits one series
    if client:
        _install_from_conda_forge(name, series, client)
    else:
        remedy = "Check the name and the network, or put micromamba on the PATH to use conda-forge."
        # `spacy download` needs pip, or else lets uv choose an environment that may not be ours.
        release = f"{name}-{series}.0"
        wheel = f"{spacy.about.__download_url__}/{release}/{release}-py3-none-any.whl"
        _install_packages([wheel], name, remedy)
    importlib.invalidate_caches()
    # spaCy looks for its plugins only when it is imported, so this process may not know them.
    probe = f"from {load_parser.__module__} import load_parser; load_parser({name!r})"
    _run([sys.executable, "-c", probe], name, "It was fetched, but cannot be used.")
    return f"Installed the parser {name} from {'conda-forge' if client else 'spaCy'}."


def _install_from_conda_forge(name: str, series: str, client: str) -> None:
    """Fetch conda-forge's package into a temporary prefix, and copy it into this environment."""
    remedy = f"Check the name and the network, or run `python -m spacy download {name}`."
    with tempfile.TemporaryDirectory(prefix="ctg-parser-") as scratch:
        command = [client, "create", "--yes", "--quiet", "--prefix", str(Path(scratch, "prefix"))]
        command += ["--override-channels", "--channel", "conda-forge", "--no-deps"]
        environment = {}
        if Path(client).stem.lower() != "micromamba":
            # conda will not link a Python package into a prefix without Python, but it unpacks it.
            command.append("--download-only")
            environment["CONDA_PKGS_DIRS"] = str(Path(scratch, "packages"))
        _run([*command, f"spacy-model-{name.lower()}={series}"], name, remedy, **environment)
        dist_info = next(Path(scratch).rglob(f"{name}-*.dist-info"), None)
        if dist_info is None or not (dist_info.parent / name).is_dir():
            raise CTGError(f"conda-forge's package does not hold {name}. {remedy}")
        # The transformer pipeline needs a further library, which is on PyPI.
        if needs := Distribution.at(dist_info).requires:
            by_hand = f"Install {', '.join(needs)} yourself, and try again."
            _install_packages(needs, name, by_hand)
        # The .dist-info goes last: spaCy takes it as the sign of a complete installation.
        _copy_to_site_packages([dist_info.parent / name, dist_info])


def _install_packages(packages: list[str], name: str, remedy: str) -> None:
    """Install into the running environment with its pip, or else uv, or else a new pip."""
    command = [sys.executable, "-m", "pip", "install"]
    if find_spec("pip") is None:
        # `uv run` puts its own path in UV, even when it is not on the PATH.
        if uv := shutil.which(os.environ.get("UV", "uv")):
            command = [uv, "pip", "install", "--python", sys.executable]
        else:
            no_installer = "This environment has no pip. Put uv on the PATH, and try again."
            _run([sys.executable, "-m", "ensurepip"], name, no_installer)
    _run([*command, "--", *packages], name, remedy)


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


def _run(command: list[str], name: str, remedy: str, **environment: str) -> None:
    """Run a step of installing the parser `name`. If it fails, raise with its last output."""
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
    except OSError as error:
        raise CTGError(f"could not install the parser {name}: {error}. {remedy}") from error
    if done.returncode:
        last_lines = "\n".join(done.stdout.strip().splitlines()[-5:])
        said = f"{Path(command[0]).name} said:\n{last_lines}"
        raise CTGError(f"could not install the parser {name}. {remedy}\n{said}")
