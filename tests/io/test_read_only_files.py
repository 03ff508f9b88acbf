import pytest

from tests.scripted import obeys, save_run

TASK = "ctg_quick_len"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name in "ab":
        save_run(folder / name, obeys, TASK, name, limit=4)
    return folder


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("b.csv", "leaderboard {} --append"),
        ("b.tsv", "leaderboard {} --column CTG=csr --append"),
        ("b.md", "leaderboard {} --append"),
        ("b.xlsx", "leaderboard {} --column CTG=csr --append"),
        ("report.html", "report {} -o"),
        ("prompts.jsonl", f"export {TASK} -o"),
    ],
)
def test_a_read_only_file_is_refused_until_it_is_made_writable(ctg, runs, tmp_path, name, command):
    def save(model):
        return ctg(*(word.format(runs / model) for word in command.split()), path)

    def files():
        return {file: file.read_bytes() for file in tmp_path.iterdir() if file.suffix != ".lock"}

    path = tmp_path / name
    assert save("a").status == 0
    path.chmod(0o444)
    before = files()
    done = save("b")
    assert (done.status, "is read-only" in done.err, "chmod u+w" in done.err) == (2, True, True)
    assert files() == before
    path.chmod(0o644)
    assert save("b").status == 0
