"""What `ctg judge` found in each model's tasks."""

from ctg_tasks.analysis.rows import Row
from ctg_tasks.metrics.catalog import METRICS, SOUND_SCORE
from ctg_tasks.metrics.sense import SENSE_RATE, SENSIBLE_SCORE
from ctg_tasks.output.overview import shown, shown_interval, task_titles
from ctg_tasks.output.terminal import console, plain, table
from ctg_tasks.stats.estimate import Figure


def show_sense(rows: list[Row]) -> None:
    metrics = [METRICS[name] for name in (SOUND_SCORE, SENSE_RATE, SENSIBLE_SCORE)]
    titles = task_titles(rows)
    for row in rows:
        cells = [
            [
                titles[task],
                run.judgement.counts,
                shown(run.figures[SOUND_SCORE].value),
                *(_with_interval(run.figures[metric]) for metric in (SENSE_RATE, SENSIBLE_SCORE)),
            ]
            for task, run in row.runs.items()
            if run.judgement
        ]
        if cells:
            console().print(plain(row.identity.label, "bold"))
            console().print(table(["Task", "", *(metric.title for metric in metrics)], cells), "")
    meanings = " ".join(f"{metric.title}: {metric.meaning}" for metric in metrics[1:])
    console().print(plain(f"{meanings} Under each is its 95% confidence interval.\n", "dim"))
    console().print(plain("By sensible score", "bold"))


def _with_interval(figure: Figure) -> str:
    return f"{shown(figure.value)}\n{shown_interval(figure)}".strip()
