"""What a chat server does with `n`, its setting for several choices, as its replies show."""

from collections.abc import Iterable, Mapping

from ctg_tasks.core.completion import Completion

_OPENAIS_MOST = 128
_FIRST_CHECKS = 3
# A sound server's choices can be identical by chance, where single requests then differ.
_FAILED_CHECKS_TO_GIVE_UP = 2


class ChoiceSupport:
    """`most` is the number of choices to ask for at once. It falls to what the server gives."""

    def __init__(self) -> None:
        self.most = _OPENAIS_MOST
        self._most_given = 1
        self._varied_replies = self._identical_replies = self._failed_checks = 0

    @property
    def is_known(self) -> bool:
        has_passed_checks = self._identical_replies >= _FIRST_CHECKS and not self._failed_checks
        return self.most == 1 or self._varied_replies > self._identical_replies or has_passed_checks

    def note_reply(self, asked: int, given: int) -> None:
        self._most_given = max(self._most_given, given)
        if asked > self._most_given:
            self.most = self._most_given

    def note_refusal(self, asked: int) -> None:
        if asked > self._most_given:
            self.most = min(self.most, max(self._most_given, asked // 2))

    def doubted(self, choices: Mapping[int, Completion]) -> list[int]:
        """The choices to ask for again singly, since the server may give them all one seed.

        That is suspected while most replies have identical choices. If single requests turn out
        the same, the model just has one answer, and checks become rarer.
        """
        written = [number for number, c in choices.items() if c.text.strip() or c.reasoning]
        if len(written) < 2:
            return []
        if _differ(choices[number] for number in written):
            self._varied_replies += 1
            return []
        identical = self._identical_replies = self._identical_replies + 1
        is_due = self._failed_checks or identical <= _FIRST_CHECKS or identical.bit_count() == 1
        return written[1:] if is_due and identical > self._varied_replies else []

    def note_check(self, completions: list[Completion]) -> None:
        """Takes a prompt's completions, after the doubted ones were asked for singly."""
        self._failed_checks += _differ(completions)
        if self._failed_checks >= _FAILED_CHECKS_TO_GIVE_UP:
            self.most = 1


def _differ(completions: Iterable[Completion]) -> bool:
    return len({(completion.text, completion.reasoning) for completion in completions}) > 1
