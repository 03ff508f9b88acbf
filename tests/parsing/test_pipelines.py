"""Loading, identifying and installing pipelines other than the default."""

import shutil
import subprocess
import sys
import sysconfig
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
            if status == 0 and "pip" not in command:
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


def test_without_one_spacy_downloads_it(installer):
    _, commands = installer(None, "en_downloaded_sm")
    assert "from spaCy" in install_parser("en_downloaded_sm")
    assert commands == [[sys.executable, "-m", "spacy", "download", "en_downloaded_sm"]]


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
