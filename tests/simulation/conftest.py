import pytest

import learnersim as ls


@pytest.fixture(scope="session")
def corpus():
    return ls.synthetic(3_000, seed=1)


@pytest.fixture
def disable_report(monkeypatch):
    """Skip the report, which takes most of a small run's time."""
    monkeypatch.setattr("learnersim.analysis.report.write_report", lambda runs, directory, jobs: None)
