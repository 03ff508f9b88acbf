"""What tokens cost. Money is in whichever currency the user gave the price."""

import math
from typing import NamedTuple

from ctg_tasks.core.errors import CTGError

BATCH_SHARE = 0.5  # of the price, as OpenAI's Batch API charges


class Price(NamedTuple):
    """For a million tokens: those that are `sent`, and those that are `generated`."""

    sent: float
    generated: float

    @classmethod
    def parse(cls, given: object) -> "Price":
        """From the text "IN,OUT", or from a pair of numbers."""
        parts = given if isinstance(given, list | tuple) else str(given).split(",")
        try:
            price = cls(*map(float, parts))
        except (TypeError, ValueError):
            price = cls(math.nan, math.nan)
        if not all(0 <= part < math.inf for part in price):
            raise CTGError(
                "A price is two numbers, for a million tokens sent and a million generated, "
                f"such as 2.5,10. It cannot be {given!r:.40}."
            )
        return price

    def of(self, sent: float, generated: float) -> float:
        return (self.sent * sent + self.generated * generated) / 1e6


def shown_money(amount: float) -> str:
    """With two decimals, and with more if it takes them to show three digits."""
    decimals = 2 - math.floor(math.log10(amount)) if 0 < amount < 1 else 2
    return f"{amount:,.{decimals}f}"
