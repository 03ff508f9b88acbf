"""A digest of everything in a model's files that decides its answers."""

import hashlib
import time
from pathlib import Path

from tqdm import tqdm

from ctg_tasks.core.json_values import short_hash
from ctg_tasks.io.files import write_atomically
from ctg_tasks.runner.sources import Source, weight_files

_SETTINGS_FILES = (
    "*config.json",
    "*.index.json",
    "*tokens*.json",
    "tokenizer*",
    "vocab*",
    "merges.txt",
    "*.model",
    "chat_template*",
    "modeling*.py",
)
# A file system's clock is coarse: a file changed this recently could change again unseen.
_SETTLED_SECONDS = 3


def fingerprint(source: Source, memory: Path, remember: bool = True) -> str:
    """Digests are remembered in `memory`, so that skipping a large checkpoint is quick."""
    parts = []
    for folder in source.paths:
        if folder.parent.name == "snapshots" and folder.parent.parent.name.startswith("models--"):
            parts.append(folder.name)  # a commit on the hub, whose files may not be here yet
        else:
            files = _files(folder) if folder.is_dir() else [folder]
            parts += [f"{path.name}:{file_digest(path, memory, remember)}" for path in files]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


def _files(folder: Path) -> list[Path]:
    settings = {path for pattern in _SETTINGS_FILES for path in folder.glob(pattern)}
    return weight_files(folder) + sorted(path for path in settings if path.is_file())


def file_digest(path: Path, memory: Path, remember: bool = True) -> str:
    status = path.stat()
    # Unlike the modification time, the change time cannot be preserved by a copy.
    state = [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    note = memory / short_hash([*state, status.st_ino])
    if note.exists():
        return note.read_text()
    settled = time.time() - status.st_ctime > _SETTLED_SECONDS
    digest = hashlib.sha256()
    progress = tqdm(desc=f"Hashing {path.name}", total=status.st_size, unit_scale=True, delay=2)
    with path.open("rb") as file, progress:
        while block := file.read(1 << 22):
            digest.update(block)
            progress.update(len(block))
    if settled and remember:
        write_atomically(note, digest.hexdigest().encode())
    return digest.hexdigest()
