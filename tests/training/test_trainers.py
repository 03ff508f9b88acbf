"""The reward, called as TRL and verl call it, with a real tokenizer."""

import pytest
from transformers import AutoTokenizer

from ctg_tasks import CTGError
from ctg_tasks.training import compute_score, reward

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
