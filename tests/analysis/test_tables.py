import shutil
import subprocess

import pandas as pd
import pytest

from learnersim.analysis import save_table, to_latex
from learnersim.storage.csv_writer import read_csv

WORDS = ["<b>", "$x_1$", "=1+1", "[a]", "*b", "100%", "a&b", "#{~^}", "\\input{x}", "a--b", "NA"]


def test_words_stay_text_in_csv(tmp_path):
    save_table(pd.DataFrame({"word": WORDS}), tmp_path / "words")
    assert read_csv(tmp_path / "words.csv")["word"].tolist() == WORDS
    assert "\n=1+1" not in (tmp_path / "words.csv").read_text(encoding="utf-8")


def test_latex_escapes_text_and_rounds_numbers():
    lines = to_latex(pd.DataFrame({"a_b": ["[$<", "\\x"], "score": [-0.12345, None]})).splitlines()
    assert lines[0] == r"\begin{tabular}{lr}"
    assert lines[2:6] == [
        r"a\_b & score \\",
        r"\midrule",
        r"{}[\$\textless{} & $-$0.123 \\",
        r"\textbackslash{}x & -- \\",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    table = to_latex(pd.DataFrame({"word_": WORDS}), caption=" ".join(WORDS))
    page = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "page.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
