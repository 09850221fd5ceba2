"""Settings for the doctests in the package."""

from importlib.util import find_spec

import pytest

collect_ignore = ["learnersim/__main__.py", *([] if find_spec("jax") else ["learnersim/batch/neural"])]


@pytest.fixture(autouse=True)
def isolate_doctest(request):
    """Run each doctest in an empty directory, since some write files."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
