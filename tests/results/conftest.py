import pytest


@pytest.fixture(autouse=True)
def _skip_slow_bookkeeping(monkeypatch):
    """lm-eval lists the machine's packages for every run, which takes longer than the run."""
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
