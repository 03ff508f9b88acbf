"""The `ctg_` settings that arrive through lm-eval's `--metadata`."""

import logging
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ctg_tasks.core.errors import CTGError, first_problem, suggest
from ctg_tasks.core.price import Price

logger = logging.getLogger(__name__)

DEFAULT_PARSER = "en_core_web_trf"

MOST_SAMPLES = 1024

PREFIX = "ctg_"
Name = Annotated[str, Field(min_length=1)]
SampleCount = Annotated[int, Field(ge=1, le=MOST_SAMPLES)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = 0
    num_fewshot: Annotated[int, Field(ge=0)] = 0
    samples: SampleCount | None = None  # None leaves it to each suite
    reasoning_tokens: Annotated[int, Field(ge=0)] | None = None
    price: Annotated[Price, BeforeValidator(Price.parse)] | None = None
    chat_template: bool = True
    templates: Path | None = None
    cleanup: bool = True
    english: bool = True
    parser: Name = DEFAULT_PARSER
    perplexity_model: Name = "openai-community/gpt2-xl"
    bleurt_model: Name = "Elron/bleurt-base-512"

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any], only_ours: bool = False) -> "Settings":
        """Validate the `ctg_` keys. Other keys are errors only with `only_ours`.

        lm-eval mixes `model_args` into the metadata, so other keys are normal there.
        """
        valid = [PREFIX + name for name in cls.model_fields]
        ours = {
            key: value
            for key, value in metadata.items()
            if only_ours or str(key).lower().startswith((PREFIX, "ctg-"))
        }
        for key in ours:
            if key not in valid:
                raise CTGError(f'"{key}" is not a ctg setting. {suggest(key, valid)}')
        for name in cls.model_fields:
            if name in metadata and PREFIX + name not in metadata:
                _warn_of_no_prefix(name)
        try:
            return cls(**{key.removeprefix(PREFIX): value for key, value in ours.items()})
        except ValidationError as error:
            path, problem = first_problem(error, cls)
            raise CTGError(
                f"The setting {PREFIX}{path[0]} is invalid: {problem.rstrip('.')}."
            ) from None

    def for_suite(self, english: bool) -> "Settings":
        """Turn the test of English off if a suite sets `english: false`."""
        return self.model_copy(update={"english": self.english and english})

    def to_metadata(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        changed = self.model_dump(mode="json", exclude_defaults=True)
        return {PREFIX + name: value for name, value in changed.items()}


@cache
def _warn_of_no_prefix(name: str) -> None:
    """Warn once of a key such as `seed`. It is no error, as it may be one of `model_args`."""
    logger.warning('"%s" does not change the ctg tasks. Their setting is %s%s.', name, PREFIX, name)
