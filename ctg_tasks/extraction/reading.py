"""`read`: from whatever a model returned to a `Text`."""

from collections.abc import Sequence

from ctg_tasks.extraction.answer import extract
from ctg_tasks.extraction.plain import plain_span
from ctg_tasks.extraction.reasoning import outside_reasoning
from ctg_tasks.extraction.response import Text
from ctg_tasks.text.characters import Normalised
from ctg_tasks.text.wrapping import is_finished

UNUSABLE_FLAGS = frozenset({"empty", "refusal", "echo", "unfinished_reasoning"})
MAX_CHARACTERS = 50_000


def read(
    response: object,
    *,
    prompt: str | None = None,
    cleanup: bool = True,
    one_sentence: bool = False,
    keywords: Sequence[str] = (),
    parser: str = "en_core_web_sm",
) -> Text:
    """Find the answer in a response. Never raises: what is not text has no answer.

    `keywords` are the words demanded, which a response may not simply list. `one_sentence`
    keeps only the first paragraph or list item. Without `cleanup` the answer is the whole
    response, and the flags are those that cleanup would give.
    """
    raw = _as_text(response)
    if span := plain_span(raw, prompt, keywords):
        return Text(raw, raw[span[0] : span[1]], parser, span[0])
    return read_in_full(raw, prompt, cleanup, one_sentence, keywords, parser)


def read_in_full(
    raw: str,
    prompt: str | None,
    cleanup: bool,
    one_sentence: bool,
    keywords: Sequence[str],
    parser: str,
) -> Text:
    """`read` without its short cut for plain sentences."""
    spans, still_reasoning = outside_reasoning(raw)
    normalised = Normalised(raw, spans, MAX_CHARACTERS)
    answer, fault = extract(normalised.text, prompt, keywords, one_sentence)
    text = Text(raw, answer.text, parser, normalised, answer.origins)
    flags = set()
    if fault:
        flags.add("unfinished_reasoning" if still_reasoning and fault == "empty" else fault)
    if normalised.is_cut:
        flags.add("too_long")
    if not fault and not is_finished(answer.text):
        flags.add("unfinished")
    if not fault and one_sentence and len(text.sentences) > 1:
        flags.add("multi_sentence")
    if not cleanup:
        normalised = Normalised(raw, [(0, len(raw))], MAX_CHARACTERS)
        text = Text(raw, normalised.text, parser, normalised)
    text.flags = frozenset(flags)
    return text


def _as_text(response: object) -> str:
    if isinstance(response, str):
        return response
    if isinstance(response, bytes | bytearray):
        return response.decode(errors="replace")
    return ""
