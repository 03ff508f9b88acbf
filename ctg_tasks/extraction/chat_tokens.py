"""What a chat template leaves in a response: special tokens, role names, further turns."""

import re

from ctg_tasks.extraction.lines import Line
from ctg_tasks.text.words import has_word

_TOKEN = re.compile(
    r"(?:<\|(?:im_start|start_header_id|start)\|>|<start_of_turn>)(?P<role>[a-z]{0,9})"
    r"|<\|[\w▁]{1,30}\|>|</?s>|<(?:end_of_turn|eos|bos|pad|unk)>|\[/?INST\]|<</?SYS>>"
    r"|</?(?:answer|response|output|sentence|story|result)>"
    r"|^(?:#{1,3} )?(?P<speaker>User|USER|Human|HUMAN|Instruction|Assistant|ASSISTANT):"
    r"|^(?P<header>user|assistant|system)$",
    re.M,
)
_USERS_TURN = re.compile(r"user|human|system|instruction|\[inst", re.I)
_ASSISTANTS_TURN = re.compile(r"assistant|model|\[/inst|<answer", re.I)
_END_OF_TURN = re.compile(r"end(?!_header)|eot|eos|</s>|</answer")
_SPEAKER = re.compile(r"^[A-Z]\w{1,15}: ", re.M)


def own_turn(whole: Line) -> Line:
    """The model's first turn, without the special tokens in it."""
    text = whole.text
    tokens = list(_TOKEN.finditer(text))
    if not tokens or _is_a_dialogue(text, tokens):
        return whole
    dropped: list[tuple[int, int]] = []
    done, answered, in_users_turn = 0, False, False
    for token in tokens:
        answered = answered or (not in_users_turn and has_word(text[done : token.start()]))
        if token[0] == "<answer>":
            dropped, answered = [(0, token.start())], False
        opens_users_turn = _USERS_TURN.search(token[0]) is not None
        if answered and (opens_users_turn or _END_OF_TURN.search(token[0])):
            dropped.append((token.start(), len(text)))
            break
        reply_starts = _ASSISTANTS_TURN.search(token[0]) is not None
        dropped.append((done if in_users_turn else token.start(), token.end()))
        in_users_turn = opens_users_turn or (in_users_turn and not reply_starts)
        done = token.end()
    return whole.without(dropped)


def _is_a_dialogue(text: str, tokens: list[re.Match[str]]) -> bool:
    """A story may be a script in which one speaker is "Human" and the other is not "Assistant"."""
    speakers = {token["speaker"] for token in tokens}
    return (
        speakers in ({"User"}, {"Human"}, {"Assistant"})
        and len(_SPEAKER.findall(text)) > len(tokens) > 1
    )
