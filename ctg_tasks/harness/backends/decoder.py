"""When to stop generating for a request, and what its tokens then say."""

import json
from functools import lru_cache
from typing import Any

from lm_eval.models.utils import postprocess_generated_text

from ctg_tasks.constraints.base import as_constraint
from ctg_tasks.core.completion import Completion, Usage, finish_reason_for
from ctg_tasks.extraction.delimiters import opens_reasoning
from ctg_tasks.harness.reasoning_format import ReasoningDecoder
from ctg_tasks.harness.request import OurRequest
from ctg_tasks.scoring.early import opening_of
from ctg_tasks.tasks.item import EARLY_STOP, JUDGED, reading_in

# Looking for the judged opening decodes all the text so far. So a long text is looked at less
# often, which keeps the work for a token constant, and writes at most 3% too much.
_LENGTHS_TO_LOOK_AT = {*range(3, 100, 3), *(int(100 * 1.03**step) for step in range(300))}
_constraint_of = lru_cache(maxsize=1024)(as_constraint)


class ModelTokens:
    """The tokens that have a meaning for one back end's model. They are looked up once."""

    def __init__(self, lm: Any) -> None:
        self.tokenizer, self.think_end = lm.tokenizer, lm.think_end_token
        self.reasoning = ReasoningDecoder(lm.tokenizer)
        self.end_text = lm.tok_decode(lm.eot_token_id, skip_special_tokens=False)
        ends = lm.model.generation_config.eos_token_id
        self.ends = {lm.eot_token_id, *(ends if isinstance(ends, list) else [ends])}


class RequestDecoder:
    """Follows the tokens that are generated for one request."""

    def __init__(self, request: OurRequest, model: ModelTokens) -> None:
        self.request, self._model = request, model
        self.stop_strings = [stop for stop in (*request.stop_strings, model.end_text) if stop]
        self._stops_at_opening = EARLY_STOP in request.stop_strings
        self._text_stops = [stop for stop in request.stop_strings if stop and stop != EARLY_STOP]
        self._has_judged_opening = False

    def is_done(self, tokens: list[int]) -> bool:
        """Whether the newest token ends the answer, or completes all of it that the task judges."""
        self._has_judged_opening = False  # a batch that ran out of memory starts again
        if tokens[-1] in self._model.ends:
            return True
        if self._text_stops:
            ending = self._model.tokenizer.decode(tokens[-max(map(len, self._text_stops)) :])
            if any(stop in ending for stop in self._text_stops):
                return True
        if self._stops_at_opening and len(tokens) in _LENGTHS_TO_LOOK_AT:
            self._has_judged_opening = self._opening(tokens) is not None
        return self._has_judged_opening

    def _opening(self, tokens: list[int]) -> str | None:
        doc, prompt, reasoning = self.request.doc, self.request.prompt, self._model.reasoning
        text = reasoning.with_think_tags(prompt, reasoning.decode(tokens))
        asked = _constraint_of(doc["constraint"]).reading_request(doc["prompt"])
        asked = asked.read_as(reading_in(doc))._replace(is_retry="later_turns" in doc)
        so_far = Completion(text, starts_in_reasoning=opens_reasoning(prompt))
        return opening_of(so_far, asked, json.loads(doc["tags"])[JUDGED])

    def completion(self, tokens: list[int]) -> Completion:
        """The text as lm-eval would give it, with reasoning delimiters kept, and how it ended."""
        model, stops = self._model, self.stop_strings
        end = next((at for at, token in enumerate(tokens) if token in model.ends), None)
        verbatim = model.tokenizer.decode(tokens[:end])
        has_stopped = end is not None or any(stop in verbatim for stop in stops)
        # Given a `think_end_token`, as an id or as text, lm-eval removes all up to it.
        if isinstance(model.think_end, int):
            start = max((at + 1 for at, t in enumerate(tokens) if t == model.think_end), default=0)
            text = model.reasoning.decode(tokens[start:]).lstrip()
            text = postprocess_generated_text(text, stops, None)
            is_stripped = start > 0
        else:
            text = postprocess_generated_text(
                model.reasoning.decode(tokens), stops, model.think_end
            )
            is_stripped = model.think_end is not None and model.think_end in verbatim
        return Completion(
            text=text,
            finish_reason=finish_reason_for(not (has_stopped or self._has_judged_opening)),
            usage=Usage(len(tokens[:end])),
            starts_in_reasoning=opens_reasoning(self.request.prompt) and not is_stripped,
        )
