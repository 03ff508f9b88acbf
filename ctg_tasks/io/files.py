"""Reading a file within a limit, and replacing one safely."""

import glob
import json
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ctg_tasks.core.errors import CTGError

_SURROGATE = re.compile("[\ud800-\udfff]")
MEGABYTE = 1_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def read_bytes(path: Path, max_megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > max_megabytes * MEGABYTE
            data = b"" if too_large else file.read(max_megabytes * MEGABYTE + 1)
    except OSError as error:
        raise CTGError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if too_large or len(data) > max_megabytes * MEGABYTE:
        raise CTGError(f"{path}: is larger than the limit of {max_megabytes} MB. Split it.")
    return data


def decode(data: bytes, name: object, errors: str = "strict") -> str:
    """Decode UTF-8, -16 or -32. A code page is never guessed: damaged UTF-8 looks just like one."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise CTGError(f"{name}: is a workbook or an archive. Save it as CSV (UTF-8) or *.xlsx.")
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CTGError(
            f"{name}, line {line}: is not valid {error.encoding.upper()}. The file is damaged, or "
            'has an older encoding. Save it as UTF-8, which Excel calls "CSV UTF-8".'
        ) from None


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text, with accents composed and every kind of line end as a line feed."""
    text = decode(read_bytes(path, max_megabytes), path)
    text = unicodedata.normalize("NFC", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def encodable(text: str) -> str:
    """The text with lone surrogates, which UTF-8 cannot hold, replaced one for one."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def file_state(path: Path) -> list[int] | None:
    """Return numbers that change whenever the file does, for a cache key, or None if it is missing.
    The change time is among them because a copy can keep every other time."""
    with suppress(OSError):
        status = path.stat()
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    return None


def remove_drafts(path: Path) -> None:
    """Delete the temporary files that killed writers left. The caller must hold the file's lock."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
        draft.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the file in one step, so that a killed process leaves the old one whole."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        remedy = "Check its path, its permissions, the free space, and that no program has it open."
        raise CTGError(f"{path}: cannot be written ({error.strerror}). {remedy}") from None
    finally:
        if draft.exists():
            draft.unlink()
