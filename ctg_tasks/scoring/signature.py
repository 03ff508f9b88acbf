"""What must be equal for two scores to compare."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version as installed_version

from ctg_tasks.core.settings import Settings
from ctg_tasks.parsing.pipelines import parser_versions
from ctg_tasks.text.lexicon import reader_versions

# Raised with any change in verdicts. A team's suite has a version that we cannot raise for them.
CHECKERS_VERSION = 2

# These fields name a model that decides one metric, and leave the others comparable.
ONE_METRIC_FIELDS = ("perplexity", "pbleurt")


def sign(
    version: object,
    items_hash: str,
    uses_parser: bool,
    metrics: Sequence[str],
    settings: Settings,
    plugin_digests: Sequence[str],
) -> str:
    """The signature. Making it loads all that scoring needs, so it also checks that early."""
    fields = {
        "version": version,
        "items": items_hash,
        "cleanup": str(settings.cleanup).lower(),
        "checkers": CHECKERS_VERSION,
        **reader_versions(),
    }
    if settings.num_fewshot:
        fields["shots"] = settings.num_fewshot
    if plugin_digests:
        fields["plugins"] = "+".join(plugin_digests)
    if uses_parser:
        fields.update(parser_versions(settings.parser))
    if "pbleu" in metrics:
        fields["sacrebleu"] = installed_version("sacrebleu")
    return join_signature(fields | neural_fields(metrics, settings))


def neural_fields(metrics: Sequence[str], settings: Settings) -> dict[str, str]:
    fields = {}
    if "perplexity" in metrics or "pbleurt" in metrics:
        from ctg_tasks.metrics.neural_models import load_language_model, load_pair_scorer  # torch

        if "perplexity" in metrics:
            fields["perplexity"] = load_language_model(settings.perplexity_model).identity
        if "pbleurt" in metrics:
            fields["pbleurt"] = load_pair_scorer(settings.bleurt_model).identity
    return fields


def join_signature(fields: Mapping[str, object]) -> str:
    return "|".join(f"{name}:{str(value).replace('|', '/')}" for name, value in fields.items())


def split_signature(signature: str) -> dict[str, str]:
    return {name: value for name, _, value in (f.partition(":") for f in signature.split("|"))}
