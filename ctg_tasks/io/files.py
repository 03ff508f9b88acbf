"""Reading a file within a limit, and replacing one safely."""

import glob
import os
import re
import shutil
import unicodedata
import uuid
from collections.abc import Iterable
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from ctg_tasks.core.errors import CTGError

_ENCODINGS = ["utf_8", "cp1252", "utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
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


def decode(data: bytes, name: object) -> tuple[str, str]:
    """The text, which begins with any byte-order mark, and its encoding."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise CTGError(f"{name}: is a workbook or an archive. Save it as CSV (UTF-8) or *.xlsx.")
    # No threshold: a model's output may be as messy as any wrong decoding.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=99, preemptive_behaviour=False)
    if (best := min(readings, key=_unlikeliness, default=None)) is None:
        raise CTGError(f"{name}: is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    encoding = min(best.could_be_from_charset, key=_ENCODINGS.index)
    return "\ufeff" * best.bom + str(best), encoding


def _unlikeliness(reading: CharsetMatch) -> tuple[bool, ...]:
    """The library's own favourite is sometimes Windows-1252 for sound UTF-8."""
    start, encodings = str(reading)[:400], reading.could_be_from_charset
    is_marked = reading.bom or start.startswith("\ufeff")
    is_wider = start.count("\0") > len(start) / 4
    return is_wider, not is_marked, "utf_8" not in encodings, "cp1252" not in encodings


def text_of_file(data: bytes, name: object) -> str:
    return decode(data, name)[0].removeprefix("\ufeff")


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text, with accents composed and every kind of line end as a line feed."""
    text = text_of_file(read_bytes(path, max_megabytes), path)
    text = unicodedata.normalize("NFC", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def encodable(text: str) -> str:
    """The text with lone surrogates, which UTF-8 cannot hold, replaced one for one."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def remove_drafts(path: Path) -> None:
    """What killed writers left. Only for a caller that holds the file's lock."""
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
