"""The judge as a second reward."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from ctg_tasks import CTGError
from ctg_tasks.training import SenseReward, reward, training_prompts
from tests.chat_server import completion
from tests.sense.scripted_judges import MARK, judging, text_in

RULE = {"kind": "keywords", "words": ["dog", "ball"]}


def test_a_bad_judge_is_refused_before_training(server):
    server.script = judging(lambda text: True)
    with pytest.raises(CTGError, match="failed its examination"):
        SenseReward("poor", base_url=server.url)


def test_it_pays_what_the_constraint_earned_if_the_answer_makes_sense(server):
    state = torch.manual_seed(7).get_state()
    sense = SenseReward("wise", base_url=server.url)
    assert torch.equal(torch.get_rng_state(), state)
    good = judging()
    server.script = lambda p, s: completion("Hmm.") if "puzzling" in p else good(p, s)
    server.asked.clear()
    texts = [
        "<think>A plan.</think>The dog ran after the ball.",
        f"The dog ran after the ball {MARK}.",
        "The dog ran home.",
        "The sun rose over the hills.",
        "The dog found a puzzling ball.",
        "Another task's answer.",
    ]
    chats = [[{"role": "assistant", "content": text}] for text in texts]
    arguments = {"completions": chats, "constraint": [RULE] * 5 + [None], "english": False}
    assert reward(**arguments) == [1, 1, 0.5, 0, 1, None]
    assert sense(**arguments, trainer_state=sense) == [1, 0, 0.5, 0, 0.5, None]
    assert (sense.unreadable, sense.__name__) == (1, "sense_reward")
    assert not any(
        word in text_in(p) for p, _ in server.asked for word in ("plan", "sun", "Another")
    )

    def as_verl(number):
        text = f"The dog fetched ball number {number} {MARK if number % 2 else 'again'}."
        return sense.compute_score("ctg", solution_str=text, ground_truth=RULE, english=False)

    server.asked.clear()
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(as_verl, range(24))) == [1, 0] * 12
    assert len(server.asked) == 24


def test_trl_takes_it_as_a_second_reward(server, tiny_model, tmp_path):
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    short = {"max_steps": 1, "max_completion_length": 4, "use_cpu": True, "bf16": False}
    trainer = GRPOTrainer(
        model=str(tiny_model),
        reward_funcs=[reward, SenseReward("wise", base_url=server.url)],
        train_dataset=Dataset.from_list(training_prompts(8, chat=True)),
        args=GRPOConfig(str(tmp_path), report_to="none", logging_steps=1, **short),
    )
    trainer.train()
    logged = trainer.state.log_history[0]
    assert logged["rewards/sense_reward/mean"] == logged["rewards/reward/mean"]
