import pytest


@pytest.fixture
def write_file(tmp_path):
    def write_content(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_content


@pytest.fixture
def write_chat(write_file):
    def write_transcript(
        path="kid/a.cha",
        body="*MOT:\thello there .",
        name="",
        age="2;00.",
        corpus="Lab",
        headers="",
        sex="",
        language="eng",
    ):
        # The path follows @End, so that no two files are duplicates and line numbers are unaffected.
        return write_file(
            path,
            f"@UTF8\n@Begin\n@Participants:\tCHI {name} Target_Child, MOT Mother, FAT Father\n"
            f"@ID:\t{language}|{corpus}|CHI|{age}|{sex}|||Target_Child|||\n{headers}{body}\n@End\n"
            f"@Comment:\t{path}\n",
        )

    return write_transcript
