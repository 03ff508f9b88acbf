"""Reading a file within a limit, and replacing one safely."""

import json
import os
import platform
import re
import shutil
import stat
import sys
import time
import unicodedata
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from ctg_tasks.core.errors import CTGError
from ctg_tasks.core.json_values import short_hash

_SURROGATE = re.compile("[\ud800-\udfff]")
_HOST = short_hash([platform.node()])
_DRAFT = re.compile(r"\.ctg-(?P<host>[0-9a-f]{12})-[0-9a-f]{32}\.tmp")
_ABANDONED_AFTER_SECONDS = 24 * 3600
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
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):  # zip, .xls, gzip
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
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")  # DOS's end mark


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


def write_atomically(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Replace the file in one step, so that a killed process leaves the old one whole. Refuse a
    read-only file, and delete the drafts that killed processes left in its folder."""
    path = path.resolve()
    draft = path.with_name(f".ctg-{_HOST}-{uuid.uuid4().hex}.tmp")
    try:
        if path.exists() and _is_read_only(path):
            remedy = "Make it writable (chmod u+w), or name another file."
            raise CTGError(f"{path}: is read-only, and was left as it is. {remedy}")
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(path.parent)
        with draft.open("xb") as file:
            with suppress(OSError):  # on a file system without locks, no draft is ever deleted
                _lock(file)
            file.writelines([data] if isinstance(data, bytes) else data)
            file.flush()
            os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            if sys.platform == "win32":  # which cannot rename an open file
                file.close()
            draft.replace(path)
    except OSError as error:
        remedy = "Check its path, its permissions, the free space, and that no program has it open."
        raise CTGError(f"{path}: cannot be written ({error.strerror}). {remedy}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _is_read_only(path: Path) -> bool:
    """Check the mode too: a rename ignores it, and for root so does `os.access`."""
    return not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def _remove_abandoned_drafts(folder: Path) -> None:
    """Delete the temporary files that no live writer has locked. One that is empty or another
    host's must also be a day old, since its lock may not be taken yet, or may not show here."""
    for draft in folder.glob(".ctg-*.tmp"):
        if name := _DRAFT.fullmatch(draft.name):
            with suppress(OSError):  # it is locked, gone, or another user's
                status = draft.stat()
                lock_would_show = name["host"] == _HOST and status.st_size > 0
                if lock_would_show or time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS:
                    with draft.open("rb") as file:
                        _lock(file)
                    draft.unlink()


def _lock(file: IO[bytes]) -> None:
    """Lock the file until it is closed, or raise OSError. Readers share the lock, as NFS demands.
    Windows needs none, since it does not delete an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, (fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH) | fcntl.LOCK_NB)
