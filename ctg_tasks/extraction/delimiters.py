"""What chat templates put around reasoning and turns. A new model family is a new row here."""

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
)
# What is left of gpt-oss's pair when special tokens are skipped.
BARE_OPENING, BARE_CLOSING = re.compile(r"\s*analysis[A-Z]"), "assistantfinal"

USER_ROLES = ("user", "human", "system", "instruction")
MODEL_ROLES = ("assistant", "model")
QUESTION_LABELS = ("Question", "Q", "Input", "Problem", "Exercise", "Task", "Prompt")
ANSWER_LABELS = ("Answer", "A", "Output", "Solution", "Response")
# Tokens with these in their names stand around or inside an answer. Any other ends the turn.
WITHIN_A_TURN = ("box", "response", "answer", "solution", "header", "message", "unk", "pad")

OPENING = any_of(*(re.escape(opening) for opening, _ in REASONING))
CLOSING = any_of(BARE_CLOSING, *(re.escape(closing) for _, closing in REASONING))


def opens_reasoning(prompt: str) -> bool:
    """Whether a prompt, as the chat template wrote it, leaves the model inside its reasoning."""
    ending = prompt[-100:].rstrip().lower()
    return ending.endswith((">", "]", "▷", "thought")) and any(
        ending.endswith(opening.lower()) for opening, _ in REASONING
    )


def delimits_reasoning(token: str) -> bool:
    """Whether a special token is a reasoning delimiter, or a piece of one."""
    return len(token) > len("<s>") and any(
        token in delimiter for pair in REASONING for delimiter in pair
    )
