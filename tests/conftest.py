import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The directory of real corpora that LEARNERSIM_DATA names."""
    directory = os.environ.get("LEARNERSIM_DATA")
    if not directory:
        pytest.skip("LEARNERSIM_DATA is not set")
    return Path(directory)
