"""The page's plots and tables of score against cost."""

from dataclasses import dataclass

from ctg_tasks.analysis.cost import Spending, spending_of
from ctg_tasks.analysis.rows import Leaderboard
from ctg_tasks.output.html.charts import Series
from ctg_tasks.output.html.entries import Models
from ctg_tasks.stats.estimate import Figure

_TOKENS, _MONEY = "Tokens per answer", "Cost of 1,000 answers"


@dataclass(frozen=True)
class ModelCost:
    """`costs` are by title, and None where unknown."""

    label: str
    colour: str
    score: Figure
    answers: int
    costs: dict[str, float | None]


@dataclass(frozen=True)
class CostGroup:
    """The models of one group of the leaderboard, whose scores compare."""

    number: int
    is_rate: bool
    models: list[ModelCost]

    @property
    def titles(self) -> list[str]:
        """Those of the costs that some model is known to have had."""
        costs = [model.costs for model in self.models]
        return [title for title in costs[0] if any(own[title] for own in costs)]

    @property
    def has_money(self) -> bool:
        return _MONEY in self.titles

    def plots(self) -> dict[str, list[Series]]:
        """A point for each model, against tokens and against money, where there are two or more."""
        plots = {
            title: [
                Series(m.label, m.colour, {cost: m.score}, {})
                for m in self.models
                if (cost := m.costs[title]) is not None
            ]
            for title in (_TOKENS, _MONEY)
        }
        return {title: points for title, points in plots.items() if len(points) > 1}


def _costs(spent: Spending) -> dict[str, float | None]:
    """For each answer, since runs differ in their numbers of samples and of prompts."""
    totals = {
        _TOKENS: spent.tokens,
        "Of those, reasoning": spent.reasoning_tokens,
        "Prompt tokens per answer": spent.prompt_tokens,
        "Seconds per answer": spent.seconds,
        _MONEY: spent.money and 1000 * spent.money,
    }
    return {title: total and total / spent.answers for title, total in totals.items()}


def cost_groups(board: Leaderboard, names: Models) -> list[CostGroup]:
    """Those with a plot come first."""
    found = []
    for number, group in enumerate(board.groups, 1):
        models = []
        for row in group.standing:
            assert row.score is not None
            runs = [row.runs[task] for task, _ in group.ranked_by if task in row.runs]
            spent = spending_of(run.record for run in runs)
            label, colour = names.names[row], names.colours[row.identity]
            models.append(ModelCost(label, colour, row.score, spent.answers, _costs(spent)))
        if models:
            is_rate = all(map(group.standing[0].is_rate, group.ranked_by))
            found.append(CostGroup(number, is_rate, models))
    return sorted((group for group in found if group.titles), key=lambda group: not group.plots())
