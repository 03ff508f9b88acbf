"""The reward, called as TRL and verl call it, with a real tokenizer."""

import asyncio
import json
import time
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from transformers import AutoTokenizer, TrainerState

from ctg_tasks import CTGError
from ctg_tasks.soundness import english, language_model
from ctg_tasks.training import compute_score, reward, rewards, training_prompts

RULE = {"kind": "keywords", "words": ["dog", "ball"]}
GOOD, BAD = "The dog chased a ball.", "It rained all day."
ASKED = [{"role": "user", "content": "Use dog and ball."}]
CASES = [
    ("", f"[THINK]{GOOD} [/THINK]{BAD}", 0),
    ("", f"[THINK]{GOOD}", 0),
    ("", f"[THINK]{BAD}\n\n[/THINK]{GOOD}", 1),
    ("[THINK]", GOOD, 0),
    ("<think>", GOOD, 0),
    ("<think>", f"{BAD}</think>{GOOD}", 1),
    ("", GOOD, 1),
]


class Trainer:
    def __init__(self, folder, opening, thinking=True):
        self.processing_class = tokenizer = AutoTokenizer.from_pretrained(folder)
        tokenizer.add_tokens(["[THINK]", "[/THINK]"], special_tokens=True)
        tokenizer.chat_template = "{{ messages[-1].content }}{{ opening if thinking }}"
        self.chat_template_kwargs = {"opening": opening, "thinking": thinking}

    def written(self, text):
        ids = self.processing_class.encode(text + self.processing_class.eos_token)
        return ids, self.processing_class.decode(ids, skip_special_tokens=True)

    def as_trl(self, text):
        ids, content = self.written(text)
        turns = [{"role": "assistant", "content": content}]
        return reward([turns], [RULE], prompts=[ASKED], completion_ids=[ids], trainer_state=None)[0]

    def as_verl(self, text):
        valid_prompt_ids = self.processing_class.encode(self.chat_template_kwargs["opening"])  # noqa: F841
        valid_response_ids, response = self.written(text)  # noqa: RUF059
        return compute_score("ours", response, RULE)


@pytest.mark.parametrize(("opening", "text", "earned"), CASES)
def test_only_the_answer_is_paid(tiny_model, opening, text, earned):
    trainer = Trainer(tiny_model, opening)
    assert (trainer.as_trl(text), trainer.as_verl(text)) == (earned, earned)


def test_a_template_whose_thinking_is_off_opens_nothing(tiny_model):
    assert Trainer(tiny_model, "<think>", thinking=False).as_trl(GOOD) == 1


def test_an_empty_reasoning_field_shows_that_the_message_was_parsed():
    turns = [{"role": "assistant", "content": GOOD, "reasoning_content": ""}]
    assert reward([turns], RULE, starts_in_reasoning=True) == [1]


def test_verl_is_stopped_where_reasoning_cannot_be_found(tiny_model):
    class InAThread(Trainer):
        __module__ = "verl.reward_manager"

        def score(self):
            return compute_score("ours", GOOD, RULE)

    with pytest.raises(CTGError, match="reasoning would be paid"):
        InAThread(tiny_model, "").score()


class RewardManager(Trainer):
    """As the default of verl 0.9.1: a coroutine for each response, and the reward in a thread."""

    __module__ = "verl.experimental.reward_loop.reward_manager.naive"

    async def run_single(self, text):
        opening = self.processing_class.encode(self.chat_template_kwargs["opening"])
        data_item = SimpleNamespace(batch={"prompts": torch.tensor([2, 2, *opening])})  # noqa: F841
        valid_response_ids, response_str = self.written(text)  # noqa: RUF059
        return await self.loop.run_in_executor(
            None, lambda: self.compute_score("ours", solution_str=response_str, ground_truth=RULE)
        )

    def score(self, texts):
        async def together():
            self.loop, self.compute_score = asyncio.get_running_loop(), compute_score
            return await asyncio.gather(*map(self.run_single, texts))

        return asyncio.run(together())


@pytest.mark.parametrize("opening", ["", "[THINK]", "<think>"])
def test_verls_threads_pay_only_the_answer(tiny_model, opening):
    texts, earned = zip(*(case[1:] for case in CASES if case[0] == opening), strict=True)
    assert RewardManager(tiny_model, opening).score(texts) == list(earned)


def test_verls_threads_share_one_judge(tiny_model, monkeypatch):
    loads, loaded = [], language_model.Pythia(english.NAME, english.REVISION)

    def slowly(*arguments):
        loads.append(time.sleep(0.2))  # long enough for every thread to arrive
        return loaded

    monkeypatch.setattr(language_model, "Pythia", slowly)
    english.load_english_test.cache_clear()
    assert (RewardManager(tiny_model, "").score([GOOD] * 6), len(loads)) == ([1] * 6, 1)


def test_a_frame_shows_over_calls_of_one_prompt_each():
    def earned(**passed):
        for row in training_prompts(8, kinds="keywords"):
            words = json.loads(row["constraint"])["words"][:3]
            group = [f"Yesterday my teacher wrote about the {' and the '.join(words)}."] * 8
            yield reward(group, RULE | {"words": words}, english=False, **passed)[0]

    assert list(earned(trainer_state=TrainerState())) == [1] * 2 + [0] * 6
    assert list(earned()) == [1] * 8


def test_trls_default_batch_has_one_prompt_and_the_reward_sees_several(
    tiny_model, tmp_path, monkeypatch
):
    from trl import GRPOConfig, GRPOTrainer

    prompts_seen, faults_of = [], rewards.faults_of

    def counting(candidates, english, others):
        prompts_seen.append([len({row.id for row in rows}) for rows in (candidates, others)])
        return faults_of(candidates, english, others)

    monkeypatch.setattr(rewards, "faults_of", counting)
    short = {"max_steps": 3, "max_completion_length": 4, "use_cpu": True, "bf16": False}
    GRPOTrainer(
        model=str(tiny_model),
        reward_funcs=reward,
        train_dataset=Dataset.from_list(training_prompts(20, chat=True)),
        args=GRPOConfig(str(tmp_path), report_to="none", **short),
    ).train()
    assert prompts_seen == [[1, 0], [1, 1], [1, 2]]


def test_strong_models_sentences_are_no_frames_in_such_calls(validation):
    files = sorted((validation / "commongen_lite_outputs").glob("*.json*"))
    state, changed, total = TrainerState(), 0, 0
    for answers in list(zip(*map(outputs_in, files), strict=True))[:150]:
        rule, group = {"kind": "keywords", "words": answers[0][0]}, [text for _, text in answers]
        alone, remembering = (
            reward(group, rule, english=False, trainer_state=given) for given in (None, state)
        )
        changed += sum(map(float.__ne__, alone, remembering))
        total += len(group)
    assert (changed, total) == (0, 7 * 150)


def outputs_in(file):
    rows = map(json.loads, file.read_bytes().splitlines())
    return [(row["concepts"], row["output"]) for row in rows]
