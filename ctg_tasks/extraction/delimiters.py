"""What chat templates put around reasoning and turns.

These are read in any response. With a model's tokenizer at hand, `harness/reasoning_format.py`
finds any other format.
"""

import re

from ctg_tasks.text.patterns import any_of

REASONING = (
    *(
        (f"<{name}>", f"</{name}>")
        for name in ("think", "thinking", "thought", "reasoning", "scratchpad")
    ),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|channel|>final<|message|>"),
    ("<|open|>think<|sep|>", "<|close|>think<|sep|>"),
    ("<|content_thinking|>", "<|content_text|>"),
)
# What is left of gpt-oss's channels and Muse's recipients when special tokens are skipped.
BARE_OPENING = re.compile(r"\s*(?:analysis[A-Z]|(?:<\|start\|>)?(?:assistant)? ?to=self)")
BARE_CLOSINGS = ("assistantfinal", "assistant to=user")
# What opens the answer in some formats. Gemma 4's empty "thought" has a step of its own.
ANSWER_OPENING = r"\A(?:<\|start\|>assistant )?to=user|<\|open\|>response<\|sep\|>"

USER_ROLES = ("user", "human", "system", "instruction")
MODEL_ROLES = ("assistant", "model")
QUESTION_LABELS = ("Question", "Q", "Input", "Problem", "Exercise", "Task", "Prompt")
ANSWER_LABELS = ("Answer", "A", "Output", "Solution", "Response")
# Tokens with these in their names stand around or inside an answer. Any other ends the turn.
WITHIN_A_TURN = ("box", "response", "answer", "solution", "header", "message", "unk", "pad")

OPENING = any_of(*(re.escape(opening) for opening, _ in REASONING))
CLOSING = any_of(*BARE_CLOSINGS, *(re.escape(closing) for _, closing in REASONING))
_OPENINGS_IN_LOWER_CASE = tuple(opening.lower() for opening, _ in REASONING)


def opens_reasoning(prompt: str) -> bool:
    """Whether a prompt, as the chat template wrote it, leaves the model inside its reasoning."""
    return prompt[-100:].rstrip().lower().endswith(_OPENINGS_IN_LOWER_CASE)


def delimits_reasoning(token: str) -> bool:
    """Whether a special token longer than "<s>" is a reasoning delimiter, or a piece of one."""
    return len(token) > len("<s>") and any(
        token in delimiter for pair in REASONING for delimiter in pair
    )
