"""What is asked of a model, whoever asks: `ctg run`, the callback or a team's own loop."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from ctg_tasks.core.errors import CTGError, whole_number
from ctg_tasks.core.settings import Settings
from ctg_tasks.io.files import Paths, as_paths
from ctg_tasks.tasks.catalog import Catalog
from ctg_tasks.tasks.decoding import normalised_gen_kwargs

DEFAULT_TASKS = "ctg_checkpoint"

Tasks = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Options:
    """Checked options. With a `chat_template` of None, the model's is used if it has one."""

    def __init__(
        self,
        tasks: Tasks,
        *,
        include_path: Paths = (),
        settings: Mapping[str, Any] | None = None,
        num_fewshot: int | None = 0,
        samples: int | None = None,
        seed: int | None = None,
        limit: int | None = None,
        batch_size: int | None = None,
        gen_kwargs: Mapping[str, Any] | None = None,
        chat_template: bool | None = None,
        chat_template_args: Mapping[str, Any] | None = None,
        system_instruction: str | None = None,
    ) -> None:
        catalog = Catalog(as_paths(include_path or ()))
        names = catalog.names(map(str, [tasks] if isinstance(tasks, str | os.PathLike) else tasks))
        catalog.definitions(names)  # for its errors, which name the file and the line
        if not isinstance(chat_template, bool | None):
            raise CTGError("chat_template is True, False or None. Set a template on the tokenizer.")
        given = _mapping("settings", settings)
        if num_fewshot:
            given["ctg_num_fewshot"] = whole_number("num_fewshot", num_fewshot, 0)
        if samples is not None:
            given["ctg_samples"] = whole_number("samples", samples, 1)
        if chat_template is not None:
            given["ctg_chat_template"] = chat_template
        self.tasks, self.include_paths = names, catalog.folders_for_lm_eval()
        self.settings = Settings.from_metadata(given, only_ours=True)
        self.limit = None if limit is None else whole_number("limit", limit, 1)
        self.batch_size = None if batch_size is None else whole_number("batch_size", batch_size, 1)
        seeded = {} if seed is None else {"seed": seed}
        self.gen_kwargs = normalised_gen_kwargs(_mapping("gen_kwargs", gen_kwargs) | seeded)
        self.chat_template_args = _mapping("chat_template_args", chat_template_args)
        self.chat_template, self.system_instruction = chat_template, system_instruction


def _mapping(name: str, value: object) -> dict[str, Any]:
    if not isinstance(value, Mapping | None):
        raise CTGError(f"{name} must be a dict, not {value!r:.80}.")
    return dict(value or {})
