"""The callback in a real Trainer."""

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from transformers import (
    EarlyStoppingCallback,
    LlamaConfig,
    LlamaForCausalLM,
    Trainer,
    TrainerCallback,
    set_seed,
)

from ctg_tasks import CTGError
from ctg_tasks.harness.live.models import LiveLM
from ctg_tasks.results import compare, leaderboard
from tests.models import saved_responses
from tests.other_readers import check_rows_give_the_figures
from tests.training.tiny import (
    TASK,
    examples,
    logged,
    new_callback,
    new_model,
    new_trainer,
    same,
    weights,
)

BROKEN = RuntimeError("out of memory")
OWN_EVALUATION = {"eval_strategy": "steps", "eval_steps": 1, "eval_dataset": examples(2)}


def with_lora():
    config = LoraConfig(task_type="CAUSAL_LM", lora_dropout=0.3, fan_in_fan_out=True)
    return get_peft_model(new_model(), config)


def with_lora_over_bf16_and_fp32_norms():
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = LlamaConfig(vocab_size=50257, num_attention_heads=2, **sizes)
    set_seed(0)
    model = LlamaForCausalLM(config).bfloat16()
    for name, module in model.named_modules():
        if name.endswith("norm"):
            module.float()
    return get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", lora_dropout=0.3))


@pytest.mark.parametrize(
    ("make_model", "arguments"),
    [
        (new_model, {"gradient_accumulation_steps": 2, "logging_steps": 2}),
        (new_model, {"bf16": True, "gradient_checkpointing": True}),
        (with_lora, {"gradient_checkpointing": True}),
        (with_lora_over_bf16_and_fp32_norms, {"bf16": True}),
    ],
    ids=["accumulation", "mixed precision", "lora", "mixed dtypes"],
)
def test_training_is_the_same_with_and_without_it(tmp_path, make_model, arguments):
    # Sampling draws random numbers, so a leak would change the dropout that follows.
    sampling = {"max_gen_toks": 4, "do_sample": True, "temperature": 1.0}
    trainers = []
    for callbacks in ([], [new_callback(every_n_steps=2, gen_kwargs=sampling)]):
        trainers.append(new_trainer(tmp_path, *callbacks, model=make_model(), **arguments))
        trainers[-1].train()
    plain, watched = trainers
    assert list(logged(watched, "eval_ctg_score")) == [0, 2, 4]
    assert 2 in logged(plain, "loss")
    assert logged(watched, "loss") == logged(plain, "loss")
    assert same(weights(watched.model), weights(plain.model))
    assert not same(weights(watched.model), weights(make_model()))


@pytest.mark.without_soundness
def test_figures_reach_the_log_tensorboard_and_the_leaderboard(tmp_path, script):
    script(0, 1, 4)
    trainer = new_trainer(tmp_path, new_callback(every_n_steps=3), report_to="tensorboard")
    trainer.train()
    expected = {0: 0.0, 3: 0.25, 4: 1.0}
    assert logged(trainer, f"eval_{TASK}/coverage") == expected
    (events,) = tmp_path.rglob("events.out.tfevents.*")
    curve = EventAccumulator(str(events)).Reload().Scalars("eval/ctg_score")
    assert {point.step: point.value for point in curve} == expected
    rows = leaderboard(tmp_path / "ctg", sort="step").rows
    assert {row.identity.step: row.score.value for row in rows} == expected
    assert {row.identity.model for row in rows} == {str(tmp_path)}
    comparison = compare(tmp_path / "ctg" / "step-0", tmp_path / "ctg" / "step-4")
    assert (comparison.changes[0].difference, len(comparison.flips)) == (1, 4)


def test_ctg_run_on_the_checkpoint_gives_the_same_row_and_responses(tmp_path, ctg):
    """Also under mixed precision, which the saved checkpoint knows nothing of."""
    options = {"limit": 12, "batch_size": 4, "gen_kwargs": {"max_gen_toks": 12}}
    callback = new_callback(output_dir=tmp_path / "live", **options)
    new_trainer(tmp_path / "run", callback, save_strategy="steps", bf16=True).train()
    arguments = ["--tasks", TASK, "--limit", 12, "--batch-size", 4, "-o", tmp_path / "saved"]
    done = ctg("run", tmp_path / "run", *arguments, "--gen-kwargs", "max_gen_toks=12")
    assert not done.status, done.err
    assert saved_responses(tmp_path / "saved") == saved_responses(tmp_path / "live" / "step-4")
    check_rows_give_the_figures(tmp_path / "live" / "step-4")
    rows = leaderboard([tmp_path / "live", tmp_path / "saved"], sort="step").rows
    assert [row.identity.step for row in rows] == [0, 4]


@pytest.mark.without_soundness
def test_by_default_it_follows_the_checkpoints_and_resumes(tmp_path, script):
    script(0, 1, 2, 3)
    arguments = {"save_strategy": "epoch", "max_steps": 5}
    trainer = new_trainer(tmp_path, new_callback(), **arguments)
    trainer.train()
    assert logged(trainer, "eval_ctg_score") == {0: 0, 3: 0.25, 5: 0.5}
    resumed = new_trainer(tmp_path, new_callback(), **arguments)
    resumed.train(resume_from_checkpoint=str(tmp_path / "checkpoint-3"))
    assert logged(resumed, "eval_ctg_score") == {0: 0, 3: 0.25, 5: 0.75}


@pytest.mark.parametrize("event", ["on_step_end", "on_epoch_end"])
@pytest.mark.without_soundness
def test_a_run_that_another_callback_stops_is_scored_at_its_end(tmp_path, script, event):
    def stop(self, args, state, control, **kwargs):
        control.should_training_stop = state.global_step == 3

    script(0, 4)
    stopper = type("Stopper", (TrainerCallback,), {event: stop})()
    trainer = new_trainer(tmp_path, new_callback(every_n_steps=9), stopper, max_steps=9)
    trainer.train()
    assert logged(trainer, "eval_ctg_score") == {0: 0, 3: 1}


@pytest.mark.without_soundness
def test_an_attached_callback_needs_no_trainer_on_the_call_stack(tmp_path, script):
    trainer, lost = new_trainer(tmp_path), new_callback()
    state = trainer.args, trainer.state, trainer.control
    with pytest.raises(CTGError, match=r"attach\(trainer\)"):
        lost.on_train_begin(*state)
    script(1, 0, 4)
    callback = new_callback().attach(trainer).attach(trainer)
    callback.on_train_begin(*state)
    callback.on_epoch_begin(*state)
    assert logged(trainer, "eval_ctg_score") == {0: 0.25}
    trainer.train()
    assert logged(trainer, "eval_ctg_score") == {0: 0, 4: 1}


def test_the_log_says_when_a_score_cannot_be_trusted(tmp_path, monkeypatch, caplog):
    def answer(self, requests):
        return [next(texts) for _ in requests]

    texts = iter(["A cat sat.", "It rained.", "We sang.", "Tom ran home.", *[""] * 4])
    monkeypatch.setattr("ctg_tasks.harness.live.models.LiveLM.generate_until", answer)
    trainer = new_trainer(tmp_path, new_callback(), max_steps=1)
    trainer.train()
    assert logged(trainer, "eval_ctg_untrusted") == {0: 0, 1: 1}
    assert 'step 1 cannot be trusted. 100% of the responses in "Keywords" hold no' in caplog.text


def test_a_subclass_keeps_its_running_averages(tmp_path, script):
    class Averaging(Trainer):
        def log(self, logs, start_time=None):
            super().log({**logs, "reward": 1.0}, start_time)

    script(0, 0)
    trainer = new_trainer(tmp_path, new_callback(), kind=Averaging, max_steps=1)
    trainer.train()
    ours = [entry for entry in trainer.state.log_history if "eval_ctg_score" in entry]
    assert ["reward" in entry for entry in ours] == [False, False]


@pytest.mark.parametrize(
    ("every_n_steps", "arguments"),
    [
        (100, {**OWN_EVALUATION, "save_strategy": "steps", "save_steps": 1}),
        (1, {"save_strategy": "best", "save_total_limit": 1}),
    ],
    ids=["with an eval_dataset", "without"],
)
@pytest.mark.without_soundness
def test_it_chooses_the_best_checkpoint_despite_failures(
    tmp_path, script, caplog, every_n_steps, arguments
):
    script(4, BROKEN, 3, BROKEN, 1)
    trainer = new_trainer(
        tmp_path,
        new_callback(every_n_steps=every_n_steps),
        metric_for_best_model=f"{TASK}/coverage",
        load_best_model_at_end=True,
        **arguments,
    )
    trainer.train()
    assert logged(trainer, "eval_ctg_score") == {0: 1, 2: 0.75, 4: 0.25}
    assert logged(trainer, "eval_ctg_failed") == {1: 1, 3: 1}
    assert "step 3 failed" in caplog.text
    assert "out of memory" in caplog.text
    assert trainer.state.best_metric == 0.75
    best = load_file(tmp_path / "checkpoint-2" / "model.safetensors")
    assert all(torch.equal(best[name], trainer.model.state_dict()[name]) for name in best)
    # The model is now that of step 2, so step 4's figure would be wrong for it.
    assert f"eval_{TASK}/coverage" not in trainer.evaluate(examples(2))


@pytest.mark.without_soundness
def test_early_stopping_counts_each_score_once_and_no_failure(tmp_path, script):
    script(0, 3, BROKEN, 2, 1)
    trainer = new_trainer(
        tmp_path,
        EarlyStoppingCallback(early_stopping_patience=2),
        new_callback(),
        **OWN_EVALUATION | {"eval_dataset": {"one": examples(2), "other": examples(2)}},
        metric_for_best_model="ctg_score",
        max_steps=9,
    )
    trainer.train()
    assert (trainer.state.global_step, trainer.state.best_metric) == (4, 0.75)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"output_dir": f"{__file__}/runs"}, {}, "cannot be written"),
        ({"gen_kwargs": {"max_gen_toks": 4, "top_q": 1}}, {}, "top_q"),
        ({"gen_kwargs": None}, {}, "context of 128"),
        ({"chat_template": True}, {}, "model has none"),
        ({}, {"metric_for_best_model": "ctg_scor"}, 'Did you mean "ctg_score"'),
        ({}, {"metric_for_best_model": f"{TASK}/invalid_rate"}, "greater_is_better=False"),
        ({}, {"metric_for_best_model": "ctg_score", "save_strategy": "best"}, "every_n_steps"),
        ({}, {"metric_for_best_model": "ctg_score", "load_best_model_at_end": True}, "checkpoints"),
    ],
)
def test_a_bad_set_up_fails_before_the_first_step(tmp_path, options, arguments, message):
    trainer = new_trainer(tmp_path, new_callback(**options), **arguments)
    with pytest.raises(CTGError, match=message):
        trainer.train()
    assert trainer.state.global_step == 0


def test_a_missing_tokenizer_or_a_second_callback_is_refused(tmp_path):
    trainer = new_trainer(tmp_path, new_callback())
    trainer.processing_class = None
    with pytest.raises(CTGError, match="processing_class=tokenizer"):
        trainer.train()
    trainer.add_callback(new_callback())
    with pytest.raises(CTGError, match="Two CTGCallbacks"):
        trainer.train()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tasks": "ctg_quik"}, 'Did you mean "ctg_quick"'),
        ({"settings": {"ctg_sed": 1}}, 'Did you mean "ctg_seed"'),
        ({"settings": {"seed": 1}}, "not a ctg setting"),
        ({"tasks": "ctg_relation_builtin", "settings": {"ctg_parser": "absent"}}, "absent"),
        ({"every_n_steps": 0}, "every_n_steps"),
        ({"limit": 0.5}, "limit"),
        ({"batch_size": "auto"}, "batch_size"),
        ({"gen_kwargs": "max_gen_toks=4"}, "must be a dict"),
        ({"gen_kwargs": {"max_gen_toks": 4, "max_new_tokens": 5}}, "Keep one"),
        ({"include_path": "absent"}, "does not exist"),
    ],
)
def test_bad_options_fail_when_it_is_made(options, message):
    with pytest.raises(CTGError, match=message):
        new_callback(**options)


@pytest.mark.without_soundness
def test_each_trial_of_a_search_has_its_own_rows(tmp_path, script):
    class Trial(TrainerCallback):
        def __init__(self, rate):
            self.rate = rate

        def on_train_begin(self, args, state, control, **kwargs):
            state.is_hyper_param_search, state.trial_params = True, {"learning_rate": self.rate}

    script(0, 1, 0, 4)
    for rate in (0.1, 0.2):
        new_trainer(tmp_path, Trial(rate), new_callback(), max_steps=1).train()
    assert [row.score.value for row in leaderboard(tmp_path / "ctg").rows] == [1, 0.25, 0, 0]


def test_a_schedule_free_optimizer_has_its_averaged_weights_scored(tmp_path, monkeypatch):
    scored, generate = [], LiveLM.generate_until
    monkeypatch.setattr(
        LiveLM,
        "generate_until",
        lambda lm, requests: scored.append(weights(lm.model)) or generate(lm, requests),
    )
    options = {"optim": "schedule_free_adamw", "lr_scheduler_type": "constant"}
    plain = new_trainer(tmp_path, **options)
    plain.train()
    watched = new_trainer(tmp_path, new_callback(every_n_steps=2), **options)
    watched.train()
    assert same(weights(watched.model), weights(plain.model))
    assert not same(scored[-1], weights(plain.model))
    plain.optimizer.eval()
    assert same(scored[-1], weights(plain.model))
