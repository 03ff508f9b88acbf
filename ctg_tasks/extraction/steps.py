"""The steps that cut a response down to its answer, in order: markers first, wording last.

There is a list for each reading: `STORY_STEPS` and `REPLY_STEPS`.
"""

from collections.abc import Callable
from typing import NamedTuple

from ctg_tasks.extraction import closing, markup, opening, refusals, repeats, thinking, titles, turn
from ctg_tasks.extraction.commentary import without_commentary
from ctg_tasks.extraction.corrections import without_corrections
from ctg_tasks.extraction.letters import with_body_marked
from ctg_tasks.extraction.lines import Line, Request
from ctg_tasks.extraction.revisions import last_version
from ctg_tasks.extraction.rules import without_rules
from ctg_tasks.extraction.self_checks import without_self_check


class Step(NamedTuple):
    """`keep` returns the lines that the step keeps. If it keeps none, the response gets `flag`."""

    name: str
    reason: str
    keep: Callable[[list[Line], Request], list[Line]]
    flag: str = "empty"


_TURN = Step("turn", "it is a chat marker, or follows the end of the model's turn", turn.own_turn)
_MARKUP = Step("markup", "it is markup, a label or a count", markup.plain_lines)
_CHANNEL = Step("turn", "it names an empty reasoning channel", turn.without_thought_label)

# Marked reasoning is gone before these run, so that it does not count towards the size limit.
# The first three see the response as one piece; `markup` splits it into lines.
STORY_STEPS = (
    _TURN,
    Step("json", "it is JSON around the text", turn.text_field),
    Step("prompt", "it repeats the prompt", repeats.without_prompt),
    _MARKUP,
    Step("echo", "it only lists the keywords", repeats.unless_echo, "echo"),
    Step("correction", "it talks about the last answer", without_corrections, "echo"),
    Step("refusal", "it declines the task", refusals.after_refusal, "refusal"),
    Step("thinking", "it thinks aloud", thinking.after_thinking, "unfinished_reasoning"),
    _CHANNEL,
    Step("revision", "it is a correction, or a version that one withdrew", last_version),
    Step("note", "it checks the answer against the rules", without_self_check),
    Step("keywords", "it names the keywords and does not use them", repeats.without_restatements),
    Step("aside", "it is a remark in brackets", closing.without_asides),
    Step("quotation", "it talks around the quoted answer", opening.quoted_answer),
    Step("lead-in", "it talks to the user before the answer", opening.without_lead_in),
    Step("note", "it talks to the user after the answer", closing.without_notes),
    Step("rule", "it states the rule", without_rules, "echo"),
    Step("title", "it is a title or a heading", titles.without_titles),
    Step("extra", "it follows the one sentence that was asked for", closing.first_answer),
    Step("commentary", "it talks about the grammar that was asked for", without_commentary),
    Step("echo", "it only names the keywords", repeats.unless_only_mentioned, "echo"),
)
REPLY_STEPS = (
    _TURN,
    _MARKUP,
    _CHANNEL,
    Step("echo", "it is a copy of the prompt", repeats.unless_the_prompt, "echo"),
    Step("body", "it is no sentence", with_body_marked),
)
