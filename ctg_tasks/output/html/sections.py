"""The analyses of single runs, gathered into tables and charts of the runs that compare."""

from collections.abc import Mapping
from dataclasses import dataclass

from ctg_tasks.analysis.slices import ANALYSES, Analysis, Slices
from ctg_tasks.metrics.wording import WORDING
from ctg_tasks.output.html.charts import Series, line_chart
from ctg_tasks.output.html.entries import Block
from ctg_tasks.output.html.failures import parser_of
from ctg_tasks.tasks.shipped.relations import ceilings

# A team's tag may have a value for every prompt. Universal Dependencies has fewer labels.
MOST_SLICES = 70


@dataclass(frozen=True)
class Breakdown:
    """One analysis of one block. Its runs had the same prompts, so share the `slices`."""

    analysis: Analysis
    block: Block
    slices: Slices

    @property
    def fits(self) -> bool:
        return len(self.slices) <= MOST_SLICES

    @property
    def parser(self) -> str:
        return parser_of(self.block.run)

    @property
    def ceilings(self) -> Mapping[str, float]:
        return ceilings(self.parser) if self.analysis.name == "relation" else {}

    def lines(self, metric: str) -> list[Series]:
        if not self.analysis.is_numeric or len(self.slices) < 2:
            return []
        return [
            Series(
                entry.label, entry.colour, {int(k): v.figures[metric] for k, v in slices.items()}
            )
            for entry in self.block.entries
            if (slices := entry.slices.get(self.analysis.name))
        ]

    def chart(self, metric: str) -> str:
        return line_chart(self.lines(metric), self.analysis.title, WORDING[metric].title, True)


def breakdowns(blocks: list[Block]) -> dict[str, list[Breakdown]]:
    """For each analysis, the blocks that it applies to."""
    found: dict[str, list[Breakdown]] = {analysis.name: [] for analysis in ANALYSES}
    for analysis in ANALYSES:
        for block in blocks:
            sliced = (entry.slices.get(analysis.name) for entry in block.entries)
            if slices := next(filter(None, sliced), None):
                found[analysis.name].append(Breakdown(analysis, block, slices))
    return found
