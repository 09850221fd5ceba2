import nbformat
import pytest
from nbclient import NotebookClient

import learnersim as ls


@pytest.mark.parametrize("name", ["hmm", "frames", "cbl", "commonest"])
def test_a_model_displays_before_and_after_training_and_escapes_words(name):
    model = ls.model(name)
    assert name in model._repr_html_()
    html = model.fit([["a", "<b>", "c"]] * 3)._repr_html_()
    assert "<b>" not in html and ("&lt;b&gt;" in html) == ("categorize" in model.capabilities)


def test_a_notebook_shows_the_corpus_progress_and_the_run():
    sources = [
        "import learnersim as ls\ncorpus = ls.synthetic(600)\ncorpus",
        "ls.simulate(corpus, learners=['frames'], checkpoints=2)",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(notebook, timeout=300).execute()
    corpus, progress, run = (
        output["data"]["text/html"] for cell in notebook.cells for output in cell.outputs if "data" in output
    )
    assert "synthetic" in corpus and "<table" in corpus
    assert "<progress" in progress
    assert "batch-frames" in run and "v_measure" in run
