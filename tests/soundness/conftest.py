import pytest

from ctg_tasks import CTGError
from ctg_tasks.soundness.english import load_english_test
from tests.conftest import unavailable


@pytest.fixture(scope="session")
def english_test():
    try:
        return load_english_test()
    except CTGError as error:
        return unavailable("the test of English, which `ctg setup` downloads", error)
