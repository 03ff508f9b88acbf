"""Loading a spaCy pipeline, finding out which labels it speaks, and naming its version."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctg_tasks.errors import CTGError
from ctg_tasks.parsing.ud.labels import REWRITTEN_LABELS, UNIVERSAL_LABELS

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT_PARSER = "en_core_web_sm"

_PROBE = "The cat sat on the mat and watched a small bird."


class ParserMissingError(CTGError):
    """No pipeline of that name is installed, and no folder has that path."""


@dataclass(frozen=True, slots=True)
class Parser:
    """A pipeline, whether its trees must be rewritten into UD, and the labels that result."""

    nlp: "Language"
    needs_rewrite: bool
    labels: frozenset[str]


def load_parser(name: str = DEFAULT_PARSER) -> Parser:
    """The spaCy pipeline with this package name or in this folder, loaded once."""
    if not isinstance(name, str) or not name.strip():
        raise CTGError(f"the parser must be a spaCy pipeline's name or folder, not {name!r}")
    return _load(name)


def parser_versions(name: str = DEFAULT_PARSER) -> dict[str, str]:
    """What decides a parse, for the signature. It holds no path, so machines can agree."""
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
    nlp = _load_pipeline(name)
    try:
        probe = nlp(_PROBE)
    except Exception as error:
        raise CTGError(f'the spaCy pipeline "{name}" cannot parse a sentence: {error}') from error
    if not probe.has_annotation("DEP"):
        raise CTGError(
            f'the spaCy pipeline "{name}" has no dependency parser, so it cannot check '
            f"relations. Use one that has, such as {DEFAULT_PARSER}."
        )
    declared = {
        label
        for component, labels in nlp.pipe_labels.items()
        if "token.dep" in nlp.get_pipe_meta(component).assigns
        for label in labels
    }
    labels = declared | {token.dep_ for token in probe}
    if "pobj" in labels:
        if not (probe.has_annotation("TAG") and probe.has_annotation("POS")):
            raise CTGError(
                f'the spaCy pipeline "{name}" gives ClearNLP labels but no parts of speech, which '
                "the rewrite into Universal Dependencies needs. Keep its tagger and "
                "attribute_ruler."
            )
        return Parser(nlp, True, REWRITTEN_LABELS)
    foreign = {
        label for label in labels if label.lower().split(":")[0] not in UNIVERSAL_LABELS | {""}
    }
    if foreign:
        raise CTGError(
            f'the spaCy pipeline "{name}" gives labels that are neither Universal Dependencies v2 '
            f"nor ClearNLP ({', '.join(sorted(foreign)[:5])}). Use another, such as "
            f"{DEFAULT_PARSER}."
        )
    return Parser(nlp, False, frozenset(map(str.lower, declared)))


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
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*")):
        hidden = any(part.startswith((".", "__pycache__")) for part in name.split("/"))
        # The top-level files other than the tokenizer describe the training run and its paths.
        if (folder / name).is_file() and not hidden and ("/" in name or name == "tokenizer"):
            digest.update(name.encode() + hashlib.sha256((folder / name).read_bytes()).digest())
    return digest.hexdigest()[:12]
