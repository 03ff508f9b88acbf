"""Loading, identifying and installing pipelines other than the default."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
import spacy
from spacy.training import Example

from ctg_tasks import check
from ctg_tasks.core.errors import CTGError
from ctg_tasks.parsing import pipelines
from ctg_tasks.parsing.pipelines import install_parser, load_parser, parser_versions

NAME = "en_toy_web_sm"


def trained(folder, labels, steps=25):
    """A pipeline that has learnt one sentence by heart."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    gold = Example.from_dict(nlp.make_doc("Tea was made"), {"heads": [2, 2, 2], "deps": labels})
    optimizer = nlp.initialize(lambda: [gold])
    for _ in range(steps):
        nlp.update([gold], sgd=optimizer)
    nlp.to_disk(folder)
    return str(folder)


@pytest.fixture(scope="module")
def ud_folder(tmp_path_factory):
    # The rewrite gives neither label, so a pass shows that it was skipped.
    return trained(tmp_path_factory.mktemp("ud"), ["nsubj:outer", "clf", "ROOT"])


def test_a_ud_pipeline_is_used_as_it_is(ud_folder):
    constraint = {"kind": "relation", "head": "made", "relation": "nsubj:outer", "tail": "tea"}
    assert check(constraint, "Tea was made", parser=ud_folder).passed


def test_a_folder_is_known_by_its_weights_and_not_its_path(ud_folder, tmp_path):
    versions = parser_versions(ud_folder)
    assert parser_versions(str(shutil.copytree(ud_folder, tmp_path / "copy"))) == versions
    other = parser_versions(trained(tmp_path / "other", ["nsubj:outer", "clf", "ROOT"], steps=1))
    assert {key for key in versions if versions[key] != other[key]} == {"parser_weights"}


def test_the_default_is_known_by_name_and_version(parser):
    assert parser_versions(parser) == {"spacy": spacy.__version__, "parser": f"{parser}-3.8.0"}


def test_unusable_pipelines_are_refused_with_the_cause(tmp_path):
    spacy.blank("en").to_disk(tmp_path / "blank")
    (tmp_path / "empty").mkdir()
    for name, cause in {
        "en_absent_web_sm": "ctg setup",
        "": "name or folder",
        str(tmp_path / "blank"): "no dependency parser",
        str(tmp_path / "empty"): "does not load",
        trained(tmp_path / "tiger", ["sb", "oc", "ROOT"], 1): "neither Universal Dependencies",
        trained(tmp_path / "bare", ["pobj", "prep", "ROOT"], 1): "no parts of speech",
    }.items():
        with pytest.raises(CTGError, match=cause):
            load_parser(name)


@pytest.fixture
def installer(monkeypatch, tmp_path, ud_folder):
    """Sets up a stand-in for each client, which unpacks a pipeline, and an empty site-packages."""
    site, commands = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    get_path = sysconfig.get_path
    monkeypatch.setattr(
        sysconfig, "get_path", lambda key, *a: str(site) if key == "purelib" else get_path(key, *a)
    )

    def set_up(client, name, status=0, metadata=""):
        def run(command, env, **_):
            if "-c" in command:
                exec(command[-1], {})
                return subprocess.CompletedProcess(command, 0, "")
            commands.append(command)
            if status == 0 and (not client or "pip" not in command):
                prefix = command[command.index("--prefix") + 1] if client else site
                target = Path(env["CONDA_PKGS_DIRS"] if "--download-only" in command else prefix)
                (target / f"{name}-1.0.dist-info").mkdir(parents=True)
                (target / f"{name}-1.0.dist-info/METADATA").write_text(
                    f"Name: {name}\nVersion: 1.0\n{metadata}"
                )
                (target / name).mkdir()
                loader = f"import spacy\ndef load(**_): return spacy.load({ud_folder!r})"
                (target / name / "__init__.py").write_text(loader)
            return subprocess.CompletedProcess(command, status, "no route to the server")

        monkeypatch.setattr(pipelines.shutil, "which", {client: client}.get)
        monkeypatch.setattr(pipelines.subprocess, "run", run)
        return site, commands

    return set_up


@pytest.mark.parametrize("client", ["micromamba", "mamba", "conda"])
def test_a_conda_client_takes_it_from_conda_forge_alone(installer, client):
    name = f"en_{client}_sm"
    site, commands = installer(client, name)
    assert "from conda-forge" in install_parser(name)
    assert "already" in install_parser(name)
    [command] = commands
    assert (command[0], command[-1]) == (client, f"spacy-model-{name}=3.8")
    assert "--override-channels --channel conda-forge --no-deps" in " ".join(command)
    assert (site / name / "__init__.py").exists()


def test_what_a_pipeline_needs_is_installed_with_it(installer):
    need = "spacy-curated-transformers<1.0.0,>=0.2.2"
    _, commands = installer("micromamba", "en_needy_trf", metadata=f"Requires-Dist: {need}")
    install_parser("en_needy_trf")
    assert commands[1:] == [[sys.executable, "-m", "pip", "install", "--", need]]


def test_without_one_it_comes_from_spacys_releases(installer):
    _, commands = installer(None, "en_downloaded_sm")
    assert "from spaCy" in install_parser("en_downloaded_sm")
    wheel = (
        "https://github.com/explosion/spacy-models/releases/download/"
        "en_downloaded_sm-3.8.0/en_downloaded_sm-3.8.0-py3-none-any.whl"
    )
    assert commands == [[sys.executable, "-m", "pip", "install", "--", wheel]]


@pytest.mark.parametrize(("client", "remedy"), [("conda", "spacy download"), (None, "micromamba")])
def test_a_failure_gives_the_cause_and_the_remedy(installer, client, remedy):
    installer(client, NAME, status=1)
    with pytest.raises(CTGError, match=f"(?s){remedy}.*no route to the server"):
        install_parser(NAME)


@pytest.mark.parametrize("name", ["./no/such/folder", "--upgrade"])
def test_what_is_no_pipeline_name_reaches_no_installer(installer, name):
    _, commands = installer("conda", NAME)
    with pytest.raises(CTGError, match="neither a folder nor"):
        install_parser(name)
    assert commands == []


def wheel_of(folder, name, code, needs=""):
    """Write a wheel that holds one package."""
    folder.mkdir(parents=True, exist_ok=True)
    info = f"{name}-3.8.0.dist-info"
    with zipfile.ZipFile(folder / f"{name}-3.8.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}/__init__.py", code)
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 3.8.0\n{needs}"
        wheel.writestr(f"{info}/METADATA", metadata)
        tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        wheel.writestr(f"{info}/WHEEL", tags)
        wheel.writestr(f"{info}/RECORD", "")
    return wheel.filename


def environment_without_pip(folder):
    """Make a virtual environment that sees all of our packages but pip, as one of uv's does."""
    venv.create(folder, symlinks=True)
    (folder / "others").mkdir()
    for package in Path(spacy.__file__).parents[1].iterdir():
        if package.name.partition("-")[0] != "pip":
            (folder / "others" / package.name).symlink_to(package)
    [site] = folder.glob("lib/*/site-packages")
    (site / "others.pth").write_text(f"{Path(pipelines.__file__).parents[2]}\n{folder}/others\n")
    return folder / "bin/python", site


# Stand-ins for two programs. Like the real uv, this one fills the environment of `--python`.
UV = """
assert sys.argv[1:4] + sys.argv[5:6] == ["pip", "install", "--python", "--"], sys.argv
pip = [sys.executable, "-m", "pip", "--python", sys.argv[4], "install"]
sys.exit(subprocess.call([*pip, *sys.argv[6:]]))
"""
MICROMAMBA = """
zipfile.ZipFile(os.environ["PIPELINE"]).extractall(sys.argv[sys.argv.index("--prefix") + 1])
"""
SETUP = """
import sys, spacy
from ctg_tasks.cli import main
spacy.about.__download_url__ = sys.argv.pop(1)
sys.exit(main())
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="the stand-ins are scripts")
@pytest.mark.parametrize("programs", [{"micromamba": MICROMAMBA, "uv": UV}, {"uv": UV}, {}])
def test_setup_works_in_an_environment_without_pip(tmp_path, ud_folder, programs):
    if not programs:
        pytest.importorskip("ensurepip")
    python, site = environment_without_pip(tmp_path / "env")
    wheel_of(tmp_path / "wheels", "toy_layers", "")
    loader = f"import spacy, toy_layers\ndef load(**_): return spacy.load({ud_folder!r})"
    release = tmp_path / "releases" / f"{NAME}-3.8.0"
    pipeline = wheel_of(release, NAME, loader, "Requires-Dist: toy_layers\n")
    (tmp_path / "bin").mkdir()
    for program, code in programs.items():
        head = f"#!{sys.executable}\nimport os, subprocess, sys, zipfile"
        (tmp_path / "bin" / program).write_text(head + code)
        (tmp_path / "bin" / program).chmod(0o755)
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path / "wheels")}
    options = f"setup --no-data --metadata ctg_english=false --metadata ctg_parser={NAME}"
    done = subprocess.run(
        [python, "-c", SETUP, release.parent.as_uri(), *options.split()],
        env={"PATH": str(tmp_path / "bin"), "PIPELINE": pipeline, **offline},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert (site / NAME).is_dir()
    assert (site / "toy_layers").is_dir()
    assert (site / "pip").is_dir() == ("uv" not in programs)
