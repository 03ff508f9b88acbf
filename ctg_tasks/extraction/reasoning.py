"""Where a model's marked reasoning stops and its answer starts."""

import re

_NAMES = "think|thinking|thought|reasoning|scratchpad|seed:think"
_OPENING = re.compile(
    rf"<(?:{_NAMES})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis", re.I
)
_CLOSING = re.compile(
    rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    # gpt-oss, with its special tokens kept and with them skipped
    r"|<\|channel\|>final<\|message\|>|assistantfinal",
    re.I,
)
_PARTS_OF_TAGS = ("think", "thought", "reasoning>", "scratchpad>", "channel|>", "assistantfinal")
_BARE_ANALYSIS = re.compile(r"\s*analysis[A-Z]")


def outside_reasoning(raw: str) -> tuple[list[tuple[int, int]], bool]:
    """The spans of a response that are not reasoning, and whether a block was left open."""
    spans: list[tuple[int, int]] = []
    if _BARE_ANALYSIS.match(raw) and "assistantfinal" not in raw:
        return spans, True
    lowered = raw.lower()
    if not any(part in lowered for part in _PARTS_OF_TAGS):
        return [(0, len(raw))], False
    position = 0
    for closing in _CLOSING.finditer(raw):
        if opening := _OPENING.search(raw, position, closing.start()):
            if opening.start() > position:
                spans.append((position, opening.start()))
        else:  # the chat template supplied the opening tag
            spans.clear()
        position = closing.end()
    opening = _OPENING.search(raw, position)
    spans.append((position, opening.start() if opening else len(raw)))
    return spans, opening is not None
