"""The public data files: pinned, checksummed, and fetched on first use."""

import hashlib
import io
import os
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from ctg_tasks.core.errors import CTGError
from ctg_tasks.io.files import write_atomically

STALL_SECONDS = 8.0


@dataclass(frozen=True)
class DataFile:
    """A file on GitHub. `builtin_task` is any task to suggest if the file cannot be had."""

    repository: str
    commit: str
    path: str
    sha256: str
    builtin_task: str = ""
    saved_as: str = ""

    @property
    def name(self) -> str:
        return self.saved_as or self.path.rpartition("/")[2]

    @property
    def url(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"

    def is_at(self, path: Path) -> bool:
        try:
            data = path.read_bytes()
        except OSError:
            return False
        # A copy that passed through git on Windows has other line ends and the same data.
        copies = (data, data.replace(b"\r\n", b"\n"))
        return any(hashlib.sha256(copy).hexdigest() == self.sha256 for copy in copies)


_COMMONGEN = ("INK-USC/CommonGen", "f01ef0aeb5ef6505facb768c976eb6bace5821e4")
COMMONGEN_WORDS = DataFile(
    *_COMMONGEN,
    "dataset/final_data/commongen/commongen.test.src_alpha.txt",
    "fc1fb351c73951649d314c106dcb3ba914eb4026683fa7d866377c56f30e7184",
    "ctg_lexical_builtin",
)
COMMONGEN_TAGS = DataFile(
    *_COMMONGEN,
    "dataset/final_data/commongen/commongen.test.cs_str.txt",
    "d7d7370fd17efd679357ed03aaafaffccbec8665961f73d00525083522bfba1b",
    "ctg_lexical_builtin",
)
COMMONGEN_LITE = DataFile(
    "allenai/CommonGen-Eval",
    "448741b2a75768bf2648e4ba19ab0761c2646a37",
    "model_outputs/gpt-4-0613.json",
    "0eb6bff9648f437882e7ecd3774f481d313b77910447724c83021dd94055d285",
    "ordered_commongen_builtin",
)
EWT_TEST = DataFile(
    "UniversalDependencies/UD_English-EWT",
    "b33472d3ce50a62056d6057f1b8a723e9d211176",
    "en_ewt-ud-test.conllu",
    "465100c5b6fb606725068dc70680d65cc047fbb4ae25195375618bc6353a4e58",
    "ctg_relation_builtin",
)
FLAN_TEMPLATES = DataFile(
    "google-research/FLAN",
    "e9e4ec6e2701182c7a91af176f705310da541277",
    "flan/templates.py",
    "b861032a4f9951e50c3e99dd3c6f840ccce48dc5ed5e100ae60e5da3445619b7",
    "ordered_commongen_builtin without ctg_templates=flan",
    saved_as="flan_templates.py",
)
COMVE_DEV = DataFile(
    "wangcunxiang/SemEval2020-Task4-Commonsense-Validation-and-Explanation",
    "c55b1a9e6cb66997675f85073e17a9522cf38c2c",
    "ALL%20data/dev.csv",
    "d99a489427084e0cdaf77d73fcf8589385040658e613d9ddeb6f7b85248e9302",
    saved_as="comve_dev.csv",
)
DATA_FILES = (COMMONGEN_WORDS, COMMONGEN_TAGS, COMMONGEN_LITE, EWT_TEST, COMVE_DEV)


def cache_folder() -> Path:
    if chosen := os.environ.get("CTG_CACHE_DIR"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ctg-tasks"


def fetch(file: DataFile) -> Path:
    """Return a verified copy of the file, from CTG_DATA_DIR, else the cache, else the network."""
    if not (data_dir := os.environ.get("CTG_DATA_DIR")):
        return _cached_or_downloaded(file)
    given = Path(data_dir).expanduser() / file.name
    if file.is_at(given):
        return given
    if given.exists():
        raise _unavailable(file, f"{given} is corrupt or incomplete (its SHA-256 differs)")
    return _cached_or_downloaded(file, f"it is not in CTG_DATA_DIR ({data_dir}), and ")


def fetch_into(file: DataFile, folder: Path) -> Path:
    """Put a verified copy into a folder that is meant for CTG_DATA_DIR."""
    target = folder.expanduser() / file.name
    if not file.is_at(target):
        given = Path(os.environ.get("CTG_DATA_DIR") or folder).expanduser() / file.name
        source = given if file.is_at(given) else _cached_or_downloaded(file)
        write_atomically(target, source.read_bytes())
    return target


def _cached_or_downloaded(file: DataFile, tried: str = "") -> Path:
    """`tried` says where else the file was looked for, and begins the cause in any error."""
    cached = cache_folder() / "data" / file.name
    if file.is_at(cached):
        return cached
    if cached.exists():
        tried += f"the copy at {cached} is corrupt or incomplete, and "
    mirror = os.environ.get("CTG_DATA_URL")
    if not mirror and os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        raise _unavailable(file, f"{tried}HF_HUB_OFFLINE forbids downloads")
    try:
        url = f"{mirror.rstrip('/')}/{file.name}" if mirror else file.url
        write_atomically(cached, _download(url, file))
    except (OSError, ValueError) as error:
        raise _unavailable(file, f"{tried}the download failed ({error!s:.300})") from None
    return cached


def _download(url: str, file: DataFile) -> bytes:
    import pooch

    received = io.BytesIO()
    with tqdm(desc=file.name, total=1, unit="B", unit_scale=True, leave=False, delay=1) as bar:
        pooch.HTTPDownloader(progressbar=bar, timeout=STALL_SECONDS)(url, received, None)
    if hashlib.sha256(received.getvalue()).hexdigest() != file.sha256:
        raise ValueError("it arrived corrupt")
    return received.getvalue()


def _unavailable(file: DataFile, cause: str) -> CTGError:
    instead = f" Or run the task {file.builtin_task}, which needs no download."
    return CTGError(
        f"The data file {file.name} is needed, but {cause}.\n"
        f"Save {file.url} under that name in a folder, and set CTG_DATA_DIR to that folder "
        "(`ctg setup --data-dir FOLDER` fills one on a machine with a network)."
        + (instead if file.builtin_task else "")
    )
