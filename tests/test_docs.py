"""Runs the python and console blocks of the manual and of the previous release's, a page at a time.

A block that starts with `# file: NAME` is saved under that name. If it is Python, it is also run, unless a
later block uses it.
"""

import re
import shlex
import shutil
import sys
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from learnersim.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
RELEASE_PAGES = sorted((ROOT / "tests" / "release_manual").glob("*.md"))
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
FILE_HEADER = re.compile(r"# file: (\S+)\n")
RELATIVE_LINK = re.compile(r"\]\((?!https?:|#)([^)#]+)")
EXECUTABLE_LANGUAGES = ("python", "console")
EXPECTED_OUTPUTS = {
    "own-learner.md": ["cue.png", "cue-run/report.html"],
    "tutorial.md": ["development.png", "word-order.tex", "first-run/report.html"],
}


def run_page(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    blocks = list(BLOCK.finditer(text))
    for index, block in enumerate(blocks):
        language, code = block[2], textwrap.dedent(block[3])
        if header := FILE_HEADER.match(code):
            path = Path(header[1])
            path.write_text(code[header.end() :], encoding="utf-8")
            usage = re.compile(rf"{re.escape(path.name)}|(from|import) {re.escape(path.stem)}\b")
            if any(
                later[2] in EXECUTABLE_LANGUAGES and usage.search(later[3]) for later in blocks[index + 1 :]
            ):
                continue
        if language == "python":
            line_padding = "\n" * text.count("\n", 0, block.start(3))
            exec(compile(line_padding + code, str(page), "exec"), namespace)
        elif language == "console":
            commands = re.findall(r"^\$ (.*)", code.replace("\\\n", " "), re.MULTILINE)
            assert commands, f"{page.name}: a console block has no line that starts with $"
            for command in commands:
                run_command(command)


def run_command(command):
    program, *arguments = shlex.split(command, comments=True)
    assert program == "learnersim", f"cannot run {command!r}; put it in a sh block"
    try:
        main(arguments)
    except SystemExit as system_exit:
        assert not system_exit.code, f"{command!r} ended with status {system_exit.code}"


def has_executable_block(page):
    return any(block[2] in EXECUTABLE_LANGUAGES for block in BLOCK.finditer(page.read_text(encoding="utf-8")))


def format_page_id(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    for name in ("corpora", "scenarios"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.make_archive(tmp_path / "corpus", "zip", ROOT / "corpora" / "examples")  # the tutorial's download
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting workers costs more than these runs
    plt.switch_backend("agg")
    yield tmp_path
    plt.close("all")
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize(
    "page", list(filter(has_executable_block, PAGES + RELEASE_PAGES)), ids=format_page_id
)
def test_page_blocks_run(page, working_directory):
    run_page(page)
    for name in EXPECTED_OUTPUTS.get(page.name, []):
        assert (working_directory / name).stat().st_size


def test_relative_links_resolve_in_the_repository():
    pages = [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", ROOT / "corpora" / "README.md"]
    links = [
        (page, link) for page in pages for link in RELATIVE_LINK.findall(page.read_text(encoding="utf-8"))
    ]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("```python\n1 / 0\n```", ZeroDivisionError),
        ("- item\n\n  ```python\n  # file: unused.py\n  1 / 0\n  ```", ZeroDivisionError),
        ("```console\n$ learnersim models \\\n    no-such-model\n```", AssertionError),
    ],
)
def test_broken_block_raises(working_directory, text, error):
    (working_directory / "page.md").write_text(text, encoding="utf-8")
    with pytest.raises(error):
        run_page(working_directory / "page.md")
