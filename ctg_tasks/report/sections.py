"""The analyses of single runs, gathered into tables and charts of the runs that compare."""

from collections.abc import Mapping
from dataclasses import dataclass

from ctg_tasks.parsing.parse import DEFAULT_PARSER
from ctg_tasks.report.charts import Chart, Line, length_chart, line_charts
from ctg_tasks.report.entries import Block, Entry
from ctg_tasks.report.slices import ANALYSES, Analysis, Slices
from ctg_tasks.suites.relations import ceilings

# A team's tag may have a value for every prompt. Universal Dependencies has fewer labels.
MOST_COLUMNS = 70
_CHARTED = {"position": "sentence position", "concepts": "concepts", "constraints": "constraints"}


@dataclass(frozen=True)
class Breakdown:
    """One analysis of one block. Its runs had the same prompts, so share the `columns`."""

    analysis: Analysis
    block: Block
    columns: Slices

    @property
    def fits(self) -> bool:
        return len(self.columns) <= MOST_COLUMNS

    @property
    def parser(self) -> str:
        return str(self.block.run.record["settings"].get("ctg_parser", DEFAULT_PARSER))

    @property
    def ceilings(self) -> Mapping[str, float]:
        return ceilings(self.parser) if self.analysis.name == "relation" else {}

    @property
    def charts(self) -> list[Chart]:
        name, metric = self.analysis.name, self.analysis.metrics[0]
        if name not in _CHARTED or len(self.columns) < 2:
            return []
        lines = [
            Line(entry.number, entry.label, {int(k): v.figures[metric] for k, v in slices.items()})
            for entry in self.block.entries
            if (slices := entry.slices.get(name))
        ]
        return line_charts(lines, _CHARTED[name], metric, apart=True)


def breakdowns(blocks: list[Block]) -> dict[str, list[Breakdown]]:
    """For each analysis, the blocks that it applies to."""
    found: dict[str, list[Breakdown]] = {analysis.name: [] for analysis in ANALYSES}
    for analysis in ANALYSES:
        for block in blocks:
            sliced = (entry.slices.get(analysis.name) for entry in block.entries)
            if columns := next(filter(None, sliced), None):
                found[analysis.name].append(Breakdown(analysis, block, columns))
    return found


def length_plots(blocks: list[Block]) -> list[tuple[Block, list[tuple[Entry, Chart | None]]]]:
    def chart(entry: Entry) -> Chart | None:
        return length_chart(entry.lengths, entry.number) if entry.lengths else None

    return [
        (block, [(entry, chart(entry)) for entry in block.entries])
        for block in blocks
        if any(entry.lengths for entry in block.entries)
    ]
