import pytest

import learnersim as ls
from learnersim.cli.main import main

QUICK_PARAMS = {"categories": 5, "iterations": 2, "restarts": 2}
SETTINGS = [text for name, value in QUICK_PARAMS.items() for text in ("--set", f"{name}={value}")]


def invoke_parse(*arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(["parse", *map(str, arguments)])
    return exit_info.value.code


def test_it_writes_the_trees_of_the_library_and_scores_them(tmp_path, capsys):
    treebank, out = tmp_path / "gold.trees", tmp_path / "out.trees"
    treebank.write_text("".join(f"{tree}\n" for tree in ls.synthetic(words=400).trees))
    assert invoke_parse(treebank, "--out", out, "--seed", 3, *SETTINGS) == 0
    corpus = ls.read(treebank)
    assert ls.read(out).trees == ls.model("pcfg", seed=3, **QUICK_PARAMS).fit(corpus).parse(corpus)
    assert "right-branching" in capsys.readouterr().out


def test_plain_text_has_no_scores_and_is_not_overwritten(tmp_path, capsys):
    text = tmp_path / "speech.txt"
    text.write_text("the dog barks\nlook\n")
    assert invoke_parse(text, "--out", tmp_path / "out.trees", *SETTINGS) == 0
    assert "F1" not in capsys.readouterr().out
    assert len((tmp_path / "out.trees").read_text().splitlines()) == 2
    assert invoke_parse(text, "--out", text) == 1
    assert text.read_text() == "the dog barks\nlook\n"
