"""What lm-eval does that we work around. When one of these fails, its workaround can go."""

import pytest
from lm_eval.api.instance import Instance
from lm_eval.api.task import ConfigurableTask
from lm_eval.models.huggingface import HFLM
from lm_eval.tasks import TaskManager

from ctg_tasks.harness.patches import generation


def test_hf_cuts_a_prompt_short_and_answers_all_the_same(tiny_model):
    lm = HFLM(str(tiny_model), device="cpu", max_length=8)
    settings = {"until": [], "max_gen_toks": 4}
    requests = [
        Instance("generate_until", {}, (f"{start} one two three four", settings), 0, ("t", 0, 1))
        for start in ("Alpha beta", "Gamma delta")
    ]
    one, other = lm.generate_until(requests)
    assert one == other


@pytest.mark.parametrize(("module", "name"), generation._CUTTING_PROMPTS.items())
def test_the_back_ends_that_we_watch_are_where_we_look(module, name):
    from importlib.util import find_spec
    from pathlib import Path

    assert f"\nclass {name}(" in Path(find_spec(f"lm_eval.models.{module}").origin).read_text()


def test_a_process_with_no_prompt_is_an_error():
    task = TaskManager(include_defaults=False).load(["ctg_len"])["tasks"]["ctg_len"]
    task.doc_iterator = lambda **options: ConfigurableTask.doc_iterator(task, **options)
    with pytest.raises(ValueError, match="did not find any docs"):
        ConfigurableTask.build_all_requests(task, limit=1, rank=1, world_size=2)
