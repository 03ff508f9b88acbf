"""A response, made ready for scoring and saving."""

from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.extraction.generation import Generation, facts_of, text_of, with_facts
from ctg_tasks.files.plain import encodable
from ctg_tasks.text.endings import looks_cut_off


def as_sent(
    response: object, prompt: object, limit: int | None, drops_reasoning: bool
) -> Generation:
    """A response, with what follows from its prompt as sent and from the run's settings.

    With `think_end_token`, lm-eval `drops_reasoning` that closes, tag and all. Then only a
    response that was cut off can still be inside it.
    """
    text, facts = text_of(response), facts_of(response)
    in_reasoning, cut_off = facts.in_reasoning, facts.cut_off
    if in_reasoning is None:
        in_reasoning = isinstance(prompt, str) and opens_reasoning(prompt)
        if in_reasoning and drops_reasoning:
            in_reasoning = looks_cut_off(text, limit) if cut_off is None else cut_off
    return with_facts(encodable(text), facts._replace(in_reasoning=in_reasoning, limit=limit))
