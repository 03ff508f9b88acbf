"""The temperature and the seeds of sampled answers."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lm_eval.defaults import DEFAULT_OTHER_SEED

from ctg_tasks.core.json_values import short_hash
from ctg_tasks.core.settings import MOST_SAMPLES
from ctg_tasks.harness.abilities import Abilities
from ctg_tasks.tasks.decoding import CUT_OFFS

DEFAULT_SEED = int(DEFAULT_OTHER_SEED)
# The model's own distribution. It is also the default of transformers, vLLM and OpenAI.
_NEUTRAL_TEMPERATURE = 1.0
# Some servers take only a signed 32-bit seed.
_SEEDS = 2**31 - MOST_SAMPLES


def sampling_of(settings: Mapping[str, Any], lm: Any) -> dict[str, Any]:
    """The temperature and cut-offs, such as `top_p`, that a sampled task is to use.

    A given temperature stands alone. Without one, the model's own settings are taken together,
    since its makers chose them so. A chat server is left to its default.
    """
    given = {name: settings[name] for name in ("temperature", *CUT_OFFS) if name in settings}
    if "temperature" in given or Abilities.of(lm).is_plain_chat:
        return given
    config = _generation_config_of(lm)
    own = {name: getattr(config, name, None) for name in ("temperature", *CUT_OFFS)}
    is_set = {name: value for name, value in own.items() if value and value > 0}
    return {"temperature": _NEUTRAL_TEMPERATURE} | is_set | given


def _generation_config_of(lm: Any) -> Any:
    """That of a model in memory, or else the one in the files that an engine was given."""
    if config := getattr(getattr(lm, "model", None), "generation_config", None):
        return config
    from transformers import GenerationConfig

    args = getattr(lm, "model_args", {})
    if name := args.get("pretrained") or args.get("model") or args.get("model_path"):
        with suppress(OSError):  # a model need not have one
            return GenerationConfig.from_pretrained(name, revision=args.get("revision") or "main")
    return None


def seed_for(run_seed: int, doc: Mapping[str, Any], abilities: Abilities) -> int:
    """A sample's seed. Those of one prompt are consecutive, as vLLM's are for `n` choices.

    Each prompt has its own, or all would draw the same random numbers and be lucky together. But
    lm-eval's other API back ends send only requests of equal settings at the same time.
    """
    is_shared = abilities.is_server and not abilities.is_plain_chat
    prompt = [] if is_shared else [doc["id"], doc["prompt"], doc.get("later_turns")]
    return int(short_hash([run_seed, *prompt]), 16) % _SEEDS + int(doc.get("sample", 0))
