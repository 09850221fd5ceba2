import io
import random
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnersim.core.errors import InputError, LearnersimError
from learnersim.corpus import discovery, generate_corpus, read_corpus
from learnersim.corpus.trees import parse_tree, split_trees
from tests.corpus.helpers import EXAMPLES, format_tagged, format_utterances, list_categories

CONLLU = """\
# speaker_role = Target_Child
1 Horse _ NOUN _ _ 0 root _ _

# speaker_role = Mother
# speaker_age = 61
1 Well _ INTJ _ _ 5 discourse _ _
2 , _ PUNCT _ _ 1 punct _ _
3-4 don't _ _ _ _ _ _ _ _
3 do _ AUX _ _ 5 aux _ _
4 n't _ PART _ _ 5 advmod _ _
5 go _ VERB _ _ 0 root _ _
5.1 gone _ VERB _ _ _ _ _ _
6 ! _ PUNCT _ _ 5 punct _ _

1 cut _ VERB
"""
PENN = """\
( (S (NP-SBJ-1 (PRP It))
     (VP (VBZ is) (RB n't) (NP (-NONE- *T*-1)) (, ,) (ADJP-PRD (JJ big)))
     (. ?)) )
(ROOT (S (NP (NN open)
(ROOT
\t(NP-<ANIM> (NN-<V1> Dog)) (. .))L7X
(ROOT (NP (NN a)))
\t(NP (NN b)))
"""


def test_conllu(write_file):
    text = "\n".join(line if line.startswith("#") else line.replace(" ", "\t") for line in CONLLU.split("\n"))
    corpus = read_corpus(write_file("a.conllu", text))
    assert (format_tagged(corpus), corpus[0].terminator, corpus[0].age_months) == (
        ["well/INTJ don't/AUX go/VERB"],
        "!",
        None,
    )
    assert (corpus.heads.tolist(), list(corpus.relations)) == ([3, 3, 0], ["discourse", "aux", "root"])
    assert [entry.line for entry in corpus.skipped] == [None, 15]
    assert format_tagged(read_corpus(write_file("a.txt", text), speakers="child")) == ["horse/NOUN"]


def test_penn(write_file):
    corpus = read_corpus(write_file("wsj.mrg", PENN))
    assert list(map(str, corpus.trees)) == [
        "(ROOT (S (NP (PRP it)) (VP (VBZ is) (RB n't) (ADJP (JJ big)))))",
        "(ROOT (NP (NN dog)))",
    ]
    assert format_utterances(corpus) == ["it is n't big?", "dog."]
    assert list_categories(corpus) == ["pronoun", "auxiliary", "negation", "adjective", "noun"]
    assert [entry.line for entry in corpus.skipped] == [4, 5, 7]


def test_trees_round_trip(write_file):
    trees = generate_corpus(500).trees
    assert read_corpus(write_file("trees.txt", "\n".join(map(str, trees)))).trees == trees
    deep = "(X " * 5000 + "(N a)" + ")" * 5000
    assert str(parse_tree(deep)[0]) == deep


@given(
    st.lists(st.sampled_from(["(", "(", ")", ")", " ", "\n", "(S ", "(N a)", "b", "-NONE-", "*", ".", "-"]))
)
def test_any_brackets_parse_or_are_refused(pieces):
    for _, text in split_trees(iter("".join(pieces).split("\n"))):
        try:
            tree, _ = parse_tree(text)
        except LearnersimError:
            continue
        assert len(tree.words) == len(tree.tags)
        assert all(0 <= start < stop <= len(tree.words) for _, start, stop in tree.spans)


def test_plain_and_tagged_text(write_file):
    plain = read_corpus(write_file("a.txt", 'Look -- a "Dog"!\n\nand/or null 007\n...\ncafe\u0301 café?'))
    assert format_utterances(plain) == ["look a dog!", "and/or null 007", "café café?"]
    assert (plain.tagged, plain.skipped[0].line, set(list_categories(plain))) == (False, 4, {None})
    corpus = read_corpus(write_file("b.txt", "The/DT 1/2/CD dog/NN ?/.\nit/PRP ran"))
    assert (format_tagged(corpus), corpus[0].terminator) == (["the/DT 1/2/CD dog/NN", "it/PRP ran/"], "?")


def test_childes_db(write_file):
    text = (
        "gloss,part_of_speech,speaker_role,type,utterance_order,transcript_id,target_child_name,target_child_age\n"
        "later,adv,Mother,declarative,1,1,Al,730.5\n"
        "tea+pot xxx,n,Mother,question,10,2,Al,365.25\n"
        "NA banana,n,Mother,imperative_emphatic,9,2,Al,365.25\n"
        "me,pro,Target_Child,declarative,11,2,Al,365.25\n"
    )
    corpus = read_corpus(write_file("db.csv", text))
    assert (format_tagged(corpus), format_utterances(corpus)[:2]) == (
        ["na/ banana/", "teapot/n", "later/adv"],
        ["na banana!", "teapot?"],
    )
    assert (corpus.utterances.ages.tolist(), corpus.skipped[0].line) == ([12, 12, 24], 4)


def create_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_macos_zip_with_notes_and_invalid_file(write_file):
    valid_bytes = (EXAMPLES / "Mira" / "bath.cha").read_bytes()
    members = {
        "M/a.CHA": valid_bytes,
        "__MACOSX/M/._a.cha": b"\0\5",
        "M/.DS_Store": b"\0",
        "M/b.cha": "",
        "notes.txt": "hi",
    }
    path = write_file("m.zip", create_zip(members))
    corpus = read_corpus(path)
    assert (
        list(corpus)
        == list(read_corpus(path / "M" / "a.CHA"))
        == list(read_corpus(EXAMPLES / "Mira" / "bath.cha"))
    )
    assert [entry.file for entry in corpus.skipped] == [str(path / "M" / "b.cha"), str(path / "notes.txt")]
    assert list(corpus.checksums) == [str(path)]
    with pytest.raises(InputError, match="not in the zip"):
        read_corpus(path / "N")


NOISE = random.Random(0).randbytes(4000)
INVALID_FILES = {
    "empty.cha": ("", "empty"),
    "empty.csv": ("\n", "empty"),
    "noise.cha": (NOISE, "not UTF-8"),
    "noise.txt": (NOISE, "not UTF-8"),
    "noise.csv": (NOISE, "not UTF-8"),
    "prose.cha": ("hello", "not CHAT"),
    "headers.cha": ("@Begin\n@End", "no utterance"),
    "silent.cha": ("*MOT:\txxx .", "none has a word"),
    "child.cha": ("*CHI:\tme .", "speakers are CHI"),
    "columns.csv": ("utterance,token\n1,a", "no column named 'word'"),
    "shuffled.csv": ("utterance,word\n1,a\n2,b\n1,c", "line 4: utterance '1' appears again"),
    "days.csv": ('gloss,speaker_role,target_child_age\nhi,Mother,"1,948"', "line 2: .*thousands"),
    "cut.zip": (create_zip({"a.txt": "hello"})[:-30], "truncated"),
    "binary.zip": (create_zip({"a.bin": "x"}), "not a transcript"),
    "long.txt": ("a " * 10_001, "limit of 10,000 words"),
    "book.xlsx": (b"PK", "use CHAT, CSV"),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_invalid_file_error_names_file_and_cause(write_file, name):
    content, cause = INVALID_FILES[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_corpus(write_file(name, content))


def test_missing_and_oversized_input(write_file, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="nowhere: no such file"):
        read_corpus([EXAMPLES, tmp_path / "nowhere"])
    monkeypatch.setattr(discovery, "MAX_UNPACKED_BYTES", 10)
    with pytest.raises(InputError, match="unpacks to 12 bytes"):
        read_corpus(write_file("big.zip", create_zip({"a.txt": "hello ", "b.txt": "there "})))
    monkeypatch.setattr("learnersim.core.files.MAX_FILE_BYTES", 3)
    with pytest.raises(InputError, match="limit of 3"):
        read_corpus(write_file("big.txt", "hello"))
