"""Getting a task ready to score, and what must be equal for two of its scores to compare."""

import json
from collections.abc import Sequence
from importlib.metadata import version as installed_version

from ctg_tasks.constraints.base import Constraint
from ctg_tasks.core.errors import CTGError, suggest
from ctg_tasks.core.settings import Settings
from ctg_tasks.core.verdict import Verdict
from ctg_tasks.extraction.lines import Reading
from ctg_tasks.extraction.reading import read
from ctg_tasks.metrics.catalog import METRICS, NEURAL
from ctg_tasks.parsing.pipelines import parser_versions
from ctg_tasks.soundness.english import english_test_identity
from ctg_tasks.tasks.definition import Definition
from ctg_tasks.tasks.suite import Suite, load_suite
from ctg_tasks.text.lexicon import reader_versions


def prepare(definition: Definition, settings: Settings, neural: bool = True) -> tuple[Suite, str]:
    """Return the suite and its signature, and raise for whatever would make scoring fail later.
    Without `neural`, those metrics' models are neither loaded nor in the signature."""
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
        settings.for_suite(definition.suite.english),
        suite.plugin_digests,
        {item.reading for item in suite.items},
    )
    one_of_each_kind = {item.constraint.kind: item.constraint for item in suite.items}
    for rule in one_of_each_kind.values():
        _try_checker(rule, suite)
    return suite, signature


def _try_checker(rule: Constraint, suite: Suite) -> None:
    """Raises if the rule's checker fails on two test answers, or lacks what a metric needs."""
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
        usable = [name for name in METRICS if METRICS[name].needs in (None, *verdict.measured)]
        for index, name in enumerate(suite.metrics):
            if name not in usable:
                problem = f'"{name}" does not apply to {rule.kind}. {suggest(name, usable)}'
                raise suite.definition.error(("metrics", index), problem)


# Raise it with any change in verdicts. Unlike a task's version, it also covers teams' own suites.
CHECKERS_VERSION = 4


def sign(
    version: object,
    items_hash: str,
    uses_parser: bool,
    metrics: Sequence[str],
    settings: Settings,
    plugin_digests: Sequence[str],
    readings: set[Reading],
) -> str:
    """A task's signature: all that its scores depend on, as "name:value|name:value". Naming a
    parser or a neural model loads it, so a missing one fails before any generation."""
    fields = {
        "version": version,
        "items": items_hash,
        "cleanup": str(settings.cleanup).lower(),
        "checkers": CHECKERS_VERSION,
        **reader_versions(),
        "english": english_test_identity() if settings.english else "off",
    }
    if "reply" in readings:
        fields["reading"] = "+".join(sorted(readings))
    if settings.num_fewshot:
        fields["shots"] = settings.num_fewshot
    if plugin_digests:
        fields["plugins"] = "+".join(plugin_digests)
    if uses_parser:
        fields.update(parser_versions(settings.parser))
    if "pbleu" in metrics:
        fields["sacrebleu"] = installed_version("sacrebleu")
    fields |= {name: neural_model(name, settings) for name in NEURAL[::-1] if name in metrics}
    return "|".join(f"{name}:{str(value).replace('|', '/')}" for name, value in fields.items())


def neural_model(metric: str, settings: Settings) -> str:
    """Loads a neural metric's model, and names it."""
    from ctg_tasks.metrics.neural_models import load_language_model, load_pair_scorer  # torch

    if metric == "perplexity":
        return load_language_model(settings.perplexity_model).identity
    return load_pair_scorer(settings.bleurt_model).identity


def split_signature(signature: str) -> dict[str, str]:
    return {name: value for name, _, value in (f.partition(":") for f in signature.split("|"))}
