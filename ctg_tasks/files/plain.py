"""Text files: their encodings, and safe replacement."""

import codecs
import glob
import os
import re
import shutil
import unicodedata
import uuid
from pathlib import Path

from ctg_tasks.errors import CTGError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SURROGATE = re.compile("[\ud800-\udfff]")
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
MEGABYTE = 1_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")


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


def decode(data: bytes, name: object) -> tuple[str, str, bytes]:
    """The text, its encoding and its byte-order mark."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise CTGError(f"{name}: is a workbook or an archive, not text. Save it as CSV (UTF-8).")
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    if not mark and len(data) >= 4 and b"\0\0" in (data[1:4:2], data[0:4:2]):
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data[len(mark) :].decode(encoding), encoding, mark
    except UnicodeDecodeError as error:
        problem = error
    # Damaged UTF-8 must not be taken for Windows-1252, which would garble its sound characters.
    if not mark and not _UTF8_CHARACTER.search(data):
        try:
            return data.decode("cp1252"), "cp1252", b""
        except UnicodeDecodeError as error:
            problem = error
    line = data.count(b"\n", 0, problem.start) + 1
    raise CTGError(f"{name}, line {line}: is not valid {encoding} text. Save the file as UTF-8.")


def read_text(path: Path, max_megabytes: int) -> str:
    """The file's text, with accents composed and every kind of line end as a line feed."""
    text, _, _ = decode(read_bytes(path, max_megabytes), path)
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
