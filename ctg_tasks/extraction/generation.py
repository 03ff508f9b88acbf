"""Users' caches of releases up to 0.3.0 hold these classes pickled, under this module's name."""

from typing import Any, NamedTuple

from ctg_tasks.core.completion import Completion, ServerRequest, Usage, finish_reason_for


class Reply(NamedTuple):
    finish_reason: str | None = None
    refused: bool = False
    prompt_tokens: int | None = None
    reasoning_tokens: int | None = None
    reasoning: str | None = None
    sent: Any = None
    rejected: Any = None


class Facts(NamedTuple):
    in_reasoning: bool | None = None
    cut_off: bool | None = None
    tokens: int | None = None
    limit: int | None = None
    reply: Reply | None = None
    ended_early: bool = False


class Generation(str):
    facts = Facts()

    def upgraded(self) -> Completion:
        facts = self.facts
        reply = self.facts.reply or Reply()
        ending = None if facts.cut_off is None else finish_reason_for(facts.cut_off)
        return Completion(
            text=str(self),
            reasoning=reply.reasoning,
            finish_reason=reply.finish_reason or ending,
            usage=Usage(facts.tokens, reply.prompt_tokens, reply.reasoning_tokens),
            starts_in_reasoning=facts.in_reasoning,
            refused=reply.refused,
            request=ServerRequest(reply.sent, list(reply.rejected)) if facts.reply else None,
            ended_early=facts.ended_early,
        )
