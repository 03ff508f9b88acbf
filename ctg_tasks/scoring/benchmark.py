"""A task that is ready to score: its items are loaded, and so is all that scoring needs."""

import json
from dataclasses import dataclass

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction import read
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.scoring.collector import collector_paused
from ctg_tasks.scoring.signature import sign
from ctg_tasks.tasks.definition import Definition
from ctg_tasks.tasks.suite import Suite, load_suite


@dataclass(frozen=True)
class Benchmark:
    suite: Suite
    signature: str


@collector_paused()
def prepare(definition: Definition, settings: Settings, neural: bool = True) -> Benchmark:
    """Raises, before any generation, for whatever would make scoring fail after it.

    Without `neural`, those metrics' models are neither loaded nor in the signature.
    """
    suite = load_suite(definition, settings)
    for index, name in enumerate(suite.metrics):
        if name not in METRICS:
            problem = f'"{name}" is not a metric. {suggest(name, METRICS)}'
            raise definition.error(("metrics", index), problem)
    signature = sign(
        definition.version,
        suite.items_hash,
        any(item.constraint.needs_parser for item in suite.items),
        [name for name in suite.metrics if neural or name not in NEURAL],
        settings,
        suite.plugin_digests,
    )
    for rule in {item.constraint.kind: item.constraint for item in suite.items}.values():
        _rehearse(rule, suite)
    return Benchmark(suite, signature)


def _rehearse(rule: Constraint, suite: Suite) -> None:
    for response in ("", "The day began. Then it rained."):
        try:
            verdict = rule.check(read(response, parser=suite.settings.parser))
            if not isinstance(verdict, Verdict):
                raise TypeError(f"check() returned {type(verdict).__name__}, not a Verdict")
            json.dumps(verdict.to_dict())
        except CTGError:
            raise
        except Exception as error:
            problem = f'the constraint "{rule.kind}" fails on the answer {response!r}: {error!r}'
            raise suite.definition.error(("plugins",), problem) from error
        usable = [name for name, each in METRICS.items() if each.needs in (None, *verdict.measured)]
        for index, name in enumerate(suite.metrics):
            if name not in usable:
                problem = f'"{name}" does not apply to {rule.kind}. {suggest(name, usable)}'
                raise suite.definition.error(("metrics", index), problem)
