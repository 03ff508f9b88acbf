import csv
import io
import json

import pytest

from ctg_tasks.results import leaderboard
from tests.scripted import obeys, obeys_sometimes, save_run, sentence_with

pytestmark = pytest.mark.without_soundness


def summary(board):
    return [[(row.identity.model, row.rank) for row in group.rows] for group in board.groups]


def edit_results(folder, change):
    (path,) = folder.rglob("results_*.json")
    results = json.loads(path.read_text())
    change(results)
    path.write_text(json.dumps(results))


def test_rows_that_cannot_be_told_apart_share_a_rank(tmp_path):
    for name, share in (("best", 0.9), ("mid", 0.52), ("twin", 0.5), ("worst", 0.1)):
        save_run(tmp_path, obeys_sometimes(share), "ctg_len", name)
    assert summary(leaderboard(tmp_path)) == [[("best", 1), ("mid", 2), ("twin", 2), ("worst", 4)]]
    by_missing = leaderboard(tmp_path, sort="ctg_len/sentence_missing_rate")
    assert summary(by_missing)[0][0] == ("best", 1)
    with pytest.raises(ValueError, match='Did you mean "pearson"'):
        leaderboard(tmp_path, sort="person")


def test_ranks_use_paired_tests_and_a_run_without_samples_says_so(tmp_path):
    save_run(tmp_path, obeys_sometimes(0.55), "ctg_len", "better")
    save_run(tmp_path, obeys_sometimes(0.48), "ctg_len", "worse")
    paired = leaderboard(tmp_path)
    assert summary(paired) == [[("better", 1), ("worse", 2)]]
    next(tmp_path.glob("worse/samples_*")).unlink()
    unpaired = leaderboard(tmp_path)
    assert summary(unpaired) == [[("better", 1), ("worse", 1)]]
    assert unpaired.rows[1].score == paired.rows[1].score
    assert "the answers were not saved" in unpaired.rows[1].notes[0]


def test_a_row_merges_tasks_takes_the_newest_repeat_and_ignores_a_later_trial(tmp_path):
    save_run(tmp_path, obeys_sometimes(0), "ctg_len")
    save_run(tmp_path, obeys, "ctg_len")
    save_run(tmp_path, obeys_sometimes(0), "ctg_len", limit=10)
    save_run(tmp_path, obeys_sometimes(0), "ctg_quick_order")
    (row,) = leaderboard(tmp_path).rows
    assert (row.score.value, row.runs["ctg_len"].record.size, row.notes) == (0.5, 210, [])
    save_run(tmp_path, obeys_sometimes(0.5), "ctg_len", "other")
    (group,) = leaderboard(tmp_path).groups
    assert (group.ranked_by, group.rows[0].score.value) == ([("ctg_len", "sound_score")], 1)


def test_each_revision_step_quantisation_and_template_is_a_row(tmp_path):
    def save(model="m", args=None, **options):
        save_run(tmp_path, obeys, "ctg_quick_len", model, args, **options)

    save("m/checkpoint-100/")
    save("m/checkpoint-20")
    save(args={"revision": "step3"})
    save(args={"load_in_4bit": True})
    save(apply_chat_template=True)
    save(args={"revision": "main"})
    (group,) = leaderboard(tmp_path, sort="step").groups
    labels = ["m", "m (chat)", "m (4bit)", "m (step3, step 3)", "m (step 20)", "m (step 100)"]
    assert [row.identity.label for row in group.rows] == labels


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"limit": 30}, "30 of 60 prompts"),
        ({"samples_of": {"ctg_quick_order": [5, 1]}}, "2 of 60 prompts"),
        ({"metadata": {"ctg_seed": 1}}, "ctg_seed=1"),
        ({"metadata": {"ctg_cleanup": False}}, "or the scoring (cleanup false, not true)"),
        ({"gen_kwargs": "top_k=5"}, "top_k=5"),
        ({"system_instruction": "Be brief."}, "system instruction"),
        ({"model_args": {"enable_thinking": True}}, "enable_thinking=True"),
        ({"model_args": {"model": "o4"}}, "temperature forced to 1"),
    ],
)
def test_runs_that_do_not_compare_are_marked_and_ranked_apart(tmp_path, options, reason):
    save_run(tmp_path, obeys_sometimes(0.5), "ctg_quick_order", "usual", gen_kwargs="temperature=0")
    save_run(tmp_path / "odd", obeys, "ctg_quick_order", "odd", **options)
    edit_results(
        tmp_path / "odd", lambda run: run["config"].update(model="openai-chat-completions")
    )
    board = leaderboard(tmp_path)
    assert [[row.rank for row in group.rows] for group in board.groups] == [[1], [1]]
    assert (board.rows[0].identity.model, board.rows[0].notes) == ("usual", [])
    assert reason in " ".join(board.rows[1].notes)


def test_models_that_shared_a_cache_are_marked_only_if_it_mixed_them_up(tmp_path):
    def as_before(run):
        del run["configs"]["ctg_quick_len"]["metadata"]["ctg"]["cache_is_keyed"]

    for name, share in (("first", 1), ("second", 0)):
        cache = str(tmp_path / "cache")
        save_run(tmp_path / name, obeys_sometimes(share), "ctg_quick_len", name, use_cache=cache)
    second = leaderboard(tmp_path).rows[1]
    assert (second.score.value, second.notes) == (0, [])
    for name in ("first", "second"):
        edit_results(tmp_path / name, as_before)
    assert "--use_cache" in leaderboard(tmp_path).rows[1].notes[0]


def test_the_gain_over_the_control(tmp_path):
    def ignoring(rule, doc):
        return sentence_with(sorted(rule["words"]))

    save_run(tmp_path, obeys, "ordered_commongen_builtin", limit=240)
    save_run(tmp_path, ignoring, "ordered_commongen_control_builtin", limit=240)
    (row,) = leaderboard(tmp_path).rows
    assert row.gains["ordered_commongen_builtin"].value == pytest.approx(23 / 24)
    assert row.score.value == 1
    save_run(tmp_path, obeys, "ordered_commongen_builtin", limit=480)
    assert [bool(row.gains) for row in leaderboard(tmp_path).rows] == [False, False]


def test_truncated_and_foreign_files_are_named_and_skipped(ctg, tmp_path):
    for name in ("whole", "cut", "short", "broken", "newer"):
        save_run(tmp_path, obeys, "ctg_quick_len", name)
    cut, short = (next(tmp_path.glob(f"{name}/samples_*")) for name in ("cut", "short"))
    cut.write_bytes(cut.read_bytes()[:5000])
    short.write_bytes(short.read_bytes().partition(b"\n")[2])
    broken = next(tmp_path.glob("broken/results_*"))
    broken.write_bytes(broken.read_bytes()[:500])
    edit_results(
        tmp_path / "newer",
        lambda run: run["configs"]["ctg_quick_len"]["metadata"]["ctg"].update(format=99),
    )
    foreign = {"a.json": b"[1]", "b.json": b"\x81\xff", "c.json": b'{"configs": {"arc": {}}}'}
    for name, data in foreign.items():
        (tmp_path / name).write_bytes(data)
    done = ctg("leaderboard", tmp_path, "--format", "json")
    assert {row["model"] for row in json.loads(done.out)} == {"whole", "cut", "short"}
    for name in (cut, short, broken, *foreign, "newer ctg-tasks"):
        assert str(name) in done.err
    assert ctg("leaderboard", tmp_path / "broken").status == 2


def test_names_stay_text_and_secrets_stay_out(ctg, tmp_path):
    name = "=1+1 <b>|[red]*x*_\\input{a}$%\x1b[2J"
    secrets = {
        "chat_template_args": {"api_key": "SECRET"},
        "api_key": "SECRET",
        "token": "SECRET",
        "base_url": "http://u:SECRET@localhost/v1",
    }
    nested = {"accessToken": "SECRET", "credentials": {"user": "SECRET"}, "odd": ["SECRET"]}
    settings, runs = {"api_key": "SECRET", "extra_body": nested}, tmp_path / "runs"
    save_run(runs, obeys, "ctg_quick_len", name, secrets, gen_kwargs=settings)
    # Today they never reach the file. 0.2.0 let lm-eval save them.
    edit_results(runs, lambda run: run["config"]["model_args"].update(secrets))
    out = {
        form: ctg("leaderboard", runs, "--format", form, "--append", tmp_path / "b.csv").out
        for form in ("table", "json", "csv", "md", "latex")
    }
    assert json.loads(out["json"])[0]["model"] == name
    assert next(csv.DictReader(io.StringIO(out["csv"])))["model"].startswith("'=1+1 <b>")
    assert "=1+1 <b>|[red]*x*" in out["table"]
    assert r"&lt;b&gt;\|\[red\]\*x\*\_\\input{a}\$" in out["md"]
    assert r"\_\textbackslash{}input\{a\}\$\%" in out["latex"]
    assert all("format_version" in out[form] for form in ("json", "csv", "latex"))
    assert "format_version" in ctg("leaderboard", runs, "--format", "md", "--detail").out
    assert ctg("rescore", runs).status == 0
    assert ctg("report", runs, "-o", tmp_path / "r.html").status == 0
    assert "SECRET" not in (tmp_path / "r.html").read_text()
    written = [tmp_path / "b.csv", *(tmp_path / "runs-rescored").rglob("*.json*")]
    for text in [*out.values(), *(path.read_text() for path in written)]:
        assert "SECRET" not in text
        assert "\x1b" not in text


def test_the_table_fits_the_terminal_and_loses_no_column(ctg, tmp_path):
    save_run(tmp_path, obeys, "ctg_quick", "an-organisation/" + "a-long-name-" * 5)
    table = ctg("leaderboard", tmp_path, "--detail").out
    assert max(map(len, table.splitlines())) <= 80
    assert table.count(" to 100.0") - table.count(" to 100.0%") == 1 + 2 * 5


def test_a_trial_of_another_task_leaves_a_full_run_ranked(tmp_path):
    save_run(tmp_path, obeys, "ctg_quick_len,ctg_quick_order", "b")
    save_run(tmp_path, obeys_sometimes(0.2), "ctg_quick_len", "a")
    save_run(tmp_path, obeys, "ctg_quick_order", "a", limit=4)
    save_run(tmp_path, obeys, "ctg_quick_len,ctg_quick_order", "c", limit=65)
    assert summary(leaderboard(tmp_path))[0] == [("b", 1), ("a", 2)]


def test_a_headline_of_which_less_is_better_stays_out_of_the_score(tmp_path):
    suite = "suite: {based_on: ctg_lexical_builtin, metrics: [rejection_rate]}"
    head = "task: ours\nclass: !function ctg_tasks.harness.SuiteTask\n"
    (tmp_path / "ours.yaml").write_text(head + suite)
    for name, share in (("good", 0.9), ("bad", 0.1)):
        script = obeys_sometimes(share)
        save_run(tmp_path, script, "ours,ctg_quick_len", name, include_path=str(tmp_path))
    assert summary(leaderboard(tmp_path)) == [[("good", 1), ("bad", 2)]]


def test_other_models_under_one_name_are_pointed_out(tmp_path):
    first, second = ({"base_url": f"http://localhost:{port}"} for port in (1, 2))
    save_run(tmp_path / "a", obeys, "ctg_quick_len,ctg_quick_order", "checkpoint-5", first)
    save_run(tmp_path / "b", obeys_sometimes(0), "ctg_quick_len", "checkpoint-5", second)
    board = leaderboard(tmp_path)
    assert board.superseded[0].startswith(str(tmp_path / "a"))
    assert "different servers" in board.rows[0].notes[0]
    assert board.rows[0].identity.step == 5
