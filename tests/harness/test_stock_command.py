"""lm-eval's own back ends with no flag for our sake, beside another benchmark."""

import json
import shutil

import pytest
import torch
from lm_eval.loggers import EvaluationTracker
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager
from transformers import AutoModelForCausalLM, AutoTokenizer, T5Config, T5ForConditionalGeneration

from ctg_tasks import CTGError, results
from ctg_tasks.harness.backends.hf import CtgHFLM
from ctg_tasks.harness.patches import decoding
from tests.harness.backends.test_generation_facts import ANSWER, THOUGHT, saying
from tests.models import save_tiny_model, saved_responses, saved_results
from tests.scripted import ScriptedLM, evaluate, obeys, save_run, scores

TASK = "ctg_lexical_builtin"
SHORT = {"limit": 3, "gen_kwargs": {"max_gen_toks": 12}}
OTHER = """\
task: other
dataset_path: json
dataset_kwargs: {data_files: {test: "%s"}}
test_split: test
output_type: generate_until
doc_to_text: text
doc_to_target: text
generation_kwargs: {until: [END]}
metric_list: [{metric: exact_match}]
"""


@pytest.fixture
def other(tmp_path):
    """The folder of a benchmark that is not ours."""
    (folder := tmp_path / "other").mkdir()
    (folder / "rows.jsonl").write_text('{"text": "Once upon a time"}')
    (folder / "other.yaml").write_text(OTHER % (folder / "rows.jsonl"))
    return str(folder)


def responses(run, task=TASK):
    return [sample["resps"][0][0] for sample in run["samples"][task]]


def test_it_gives_the_answers_of_ctg_run_and_leaves_other_benchmarks_alone(ctg, tmp_path, other):
    folder = save_tiny_model(tmp_path / "m", 0, repetition_penalty=5.0, num_beams=3)
    AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16).save_pretrained(folder)
    lm = HFLM(str(folder), device="cpu")
    alone = evaluate(lm, "other", include_path=other, **SHORT)
    both = save_run(tmp_path / "stock", lm, TASK, str(folder), **SHORT)
    options = ["--tasks", TASK, "--limit", 3, "--gen-kwargs", "max_gen_toks=12"]
    assert ctg("run", folder, *options, "-o", tmp_path / "ours").status == 0
    assert saved_responses(tmp_path / "stock") == saved_responses(tmp_path / "ours")
    (row,) = results.leaderboard([tmp_path / "stock", tmp_path / "ours"]).rows
    assert len(row.identity.chat_template) == len("chat-12345678")

    seen = []
    lm.model.lm_head.register_forward_hook(lambda _, x, y: seen.append(y.dtype))
    both = evaluate(lm, f"other,{TASK}", include_path=other, **SHORT)
    assert responses(both, "other") == responses(alone, "other")
    assert both["samples"]["other"][0]["arguments"][0][0] == "Once upon a time"
    assert (seen[0], seen[-1]) == (torch.float32, torch.bfloat16)
    assert vars(lm).keys().isdisjoint({"generate_until", "get_model_info"})


def test_a_setting_turns_the_template_off(tiny_model):
    run = evaluate(HFLM(str(tiny_model), device="cpu"), TASK, {"ctg_chat_template": False}, **SHORT)
    sample = run["samples"][TASK][0]
    assert sample["arguments"][0][0] == sample["doc"]["prompt"]
    assert not run["configs"][TASK]["metadata"]["ctg"]["chat_template"]


def test_a_template_gets_the_same_date_every_day(tiny_model):
    lm = HFLM(str(tiny_model), device="cpu")
    lm.tokenizer.chat_template = "{{ strftime_now('%d %b %Y') }}: {{ messages[-1].content }}"
    run = evaluate(lm, TASK, **SHORT)
    assert run["samples"][TASK][0]["arguments"][0][0].startswith("01 Jan 2026: ")
    assert run["configs"][TASK]["metadata"]["ctg"]["template_date"] == "2026-01-01"
    assert f"{decoding.TEMPLATE_DATE:%d %b %Y}" not in lm.apply_chat_template([{"content": ""}])


def test_one_cache_keeps_each_models_answers_apart(tmp_path):
    def ask(seed):
        lm, calls = HFLM(str(save_tiny_model(tmp_path / "m", seed)), device="cpu"), []
        lm.model.register_forward_hook(lambda *_: calls.append(1))
        return responses(evaluate(lm, TASK, use_cache=str(tmp_path / "c"), **SHORT)), bool(calls)

    (first, _), (second, _) = ask(0), ask(1)
    assert first != second
    assert (ask(0), ask(1)) == ((first, False), (second, False))


def test_one_cache_tells_other_back_ends_apart_by_their_arguments(tmp_path):
    def asked(name, key):
        options = {
            "use_cache": str(tmp_path / "c"),
            "model_args": f"pretrained={name},api_key={key}",
        }
        evaluate(lm := ScriptedLM(obeys), TASK, limit=2, **options)
        return len(lm.requests)

    assert [asked("a", "old"), asked("b", "old"), asked("a", "new")] == [2, 2, 0]


@pytest.fixture(scope="module")
def untied_t5(tiny_model, tmp_path_factory):
    """As flan-t5: the config calls the output layer tied, and it is not."""
    folder, tokenizer = tmp_path_factory.mktemp("t5"), AutoTokenizer.from_pretrained(tiny_model)
    sizes = {"d_model": 16, "d_ff": 16, "d_kv": 8, "num_layers": 1, "num_heads": 2}
    torch.manual_seed(0)
    model = T5ForConditionalGeneration(
        T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **sizes)
    )
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.save_pretrained(folder)
    tokenizer.chat_template = None
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_an_encoder_decoder_has_its_own_output_layer_and_the_limit_asked_for(untied_t5):
    stock, ours = (backend(untied_t5, device="cpu") for backend in (HFLM, CtgHFLM))
    runs = [evaluate(lm, TASK, **SHORT) for lm in (stock, ours)]
    assert responses(runs[0]) == responses(runs[1])
    assert {
        s["ctg_verdict"]["generation"]["tokens"] for run in runs for s in run["samples"][TASK]
    } == {12}
    # While this holds, `hf` needs the patch. Its other benchmarks stay as they were.
    assert stock.model.lm_head.weight is stock.model.shared.weight


@pytest.mark.parametrize(("opening", "start"), [("", "[THINK]"), ("[THINK]", ""), ("", "<think>")])
def test_a_model_that_reasons_gets_room_up_to_its_context(tiny_model, opening, start):
    closing = "</think>" if start == "<think>" else "[/THINK]"
    text = f"{start}{' '.join([THOUGHT] * 10)}{closing}{ANSWER}"
    lm = saying(HFLM, tiny_model, text, opening, max_length=600)
    (sample,) = evaluate(lm, TASK, limit=1)["samples"][TASK]
    assert (sample["filtered_resps"], sample["ctg_verdict"]["generation"]["limit"]) == (
        [ANSWER],
        512,
    )
    assert scores(evaluate(lm, TASK, {"ctg_reasoning_tokens": 0}, limit=1), TASK)["coverage"] == 0


def test_a_model_that_only_runs_on_gets_no_room():
    evaluate(lm := ScriptedLM(lambda *_: "And on " * 200), TASK, limit=3)
    assert [request.args[1]["max_gen_toks"] for request in lm.requests] == [128] * 3


def test_no_key_reaches_the_results_file(tmp_path, other):
    secrets = {"api_key": "SECRET", "token": "SECRET", "base_url": "http://me:SECRET@localhost/v1"}
    args = secrets | {"header": {"Authorization": "SECRET"}, "add_bos_token": True}
    lm = ScriptedLM(obeys)
    lm.generate_until = lambda requests: ["Hello."] * len(requests)
    save_run(
        tmp_path / "runs",
        lm,
        f"other,{TASK}",
        "m",
        args,
        metadata=args,
        include_path=other,
        limit=1,
    )
    assert not [path for path in tmp_path.rglob("*.json*") if "SECRET" in path.read_text()]
    kept = {"pretrained": "m", "base_url": "http://localhost/v1", "add_bos_token": True}
    assert saved_results(tmp_path / "runs")["config"]["model_args"] == kept


def test_a_job_that_saves_nothing_loses_nothing(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CTG_CACHE_DIR", str(tmp_path))
    options = {"evaluation_tracker": EvaluationTracker(), "log_samples": False}
    run = evaluate(obeys, TASK, model_args={"pretrained": "m"}, **options, **SHORT)
    assert str(tmp_path / "runs" / "m") in caplog.text
    (row,) = results.leaderboard(results.rescore(tmp_path / "runs")).rows
    assert (row.identity.model, row.score.value) == ("m", scores(run, TASK)["sound_score"])
    assert any("max_gen_toks=12" in note for note in row.notes)


def test_a_checkpoint_that_lacks_weights_is_refused(tiny_model, tmp_path):
    file = shutil.copytree(tiny_model, tmp_path / "m") / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"num_hidden_layers": 2}))
    with pytest.raises(ValueError, match="partly random"):
        evaluate(HFLM(str(file.parent), device="cpu"), TASK, **SHORT)


def test_a_loop_that_would_skip_our_defaults_is_stopped_with_a_command_that_works(tiny_model):
    lm = HFLM(str(tiny_model), device="cpu")
    task = TaskManager(include_defaults=False).load([TASK])["tasks"][TASK]
    with pytest.raises(CTGError, match=f"lm_eval --tasks {TASK} --model hf"):
        task.build_all_requests(limit=2, rank=lm.rank, world_size=lm.world_size)


def test_requests_that_were_built_with_no_model_in_sight_are_marked_as_from_elsewhere():
    task = TaskManager(include_defaults=False).load([TASK])["tasks"][TASK]
    task.build_all_requests(limit=2)
    assert [request.prompt for request in task.instances] == [
        i.prompt for i in task.suite.items[:2]
    ]
    assert task.record_as_asked().generated_elsewhere
