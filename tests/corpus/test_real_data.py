import re
import zipfile
from collections import Counter
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import pytest

from learnersim.corpus import read_corpus
from learnersim.corpus.fetch import DOWNLOADS
from learnersim.storage.csv_writer import write_csv
from tests.corpus.helpers import format_tagged, list_categories


@pytest.mark.parametrize(
    ("name", "path"), [("eve", "mintz/eve.zip"), ("naomi", "mintz/naomi.zip"), ("wild", "wild.zip")]
)
def test_words_and_tags_equal_talkbank_xml(data, write_file, name, path):
    oracle = pd.read_csv(data / "oracle" / f"{name}.csv.gz", dtype=str, keep_default_na=False)
    files = {}
    for file, utterance, word, tag in oracle[["file", "utterance", "word", "tag"]].to_numpy():
        files.setdefault(file, {}).setdefault(utterance, []).append(f"{word}/{tag}")
    same, total = Counter(), Counter()
    for file, utterances in files.items():
        with zipfile.ZipFile(data / path) as archive:  # the XML holds a word under [x 3] once
            transcript = write_file(file, re.sub(rb"\[x \d+\]", b"", archive.read(file)))
        expected, actual = (
            list(map(" ".join, utterances.values())),
            format_tagged(read_corpus(transcript, speakers="all")),
        )
        blocks = SequenceMatcher(None, expected, actual, autojunk=False).get_matching_blocks()
        same[file.partition("/")[0]] += sum(block.size for block in blocks)
        total[file.partition("/")[0]] += max(len(expected), len(actual))
    assert min(same[corpus] / total[corpus] for corpus in total) >= (0.997 if name == "eve" else 0.999)


def test_mintz_word_counts(data):
    words = {
        name: len(child.utterances.token_indices)
        for name, child in read_corpus(data / "mintz").children().items()
    }
    expected_counts = {
        "Anne": 93993,
        "Aran": 105817,
        "Eve": 59275,
        "Naomi": 28845,
        "Nina": 72968,
        "Peter": 73241,
    }
    assert words == pytest.approx(expected_counts, abs=2)


def test_every_file_reads(data):
    corpus = read_corpus([data / "more", data / "current", data / "chat-reference.zip"], speakers="all")
    assert list(corpus.children())[:9] == [
        *("Abe", "Adam (more)", "Ekin", "Anais", "Marie", "María", "Shem", "Adam (Brown)", "Eve")
    ]
    assert [entry.cause for entry in corpus.skipped if entry.line is None] == [
        "the file holds no utterance"
    ] * 2


@pytest.mark.parametrize(("scheme", "min_agreement"), [("twelve", 0.93), ("seven", 0.91)])
def test_mor_versions_agree_on_eve(data, scheme, min_agreement):
    def group_categories(corpus):
        labels = np.split(np.array(list_categories(corpus, scheme)), corpus.utterances.offsets[1:-1])
        return [(utterance.words, categories) for utterance, categories in zip(corpus, labels, strict=True)]

    current = dict(group_categories(read_corpus(data / "current" / "brown.zip" / "Brown" / "Eve")))
    older = group_categories(read_corpus(data / "mintz" / "eve.zip"))
    pairs = [
        pair
        for words, categories in older
        for pair in zip(categories, current.get(words, ()), strict=False)
        if all(pair)
    ]
    agreement = np.mean([old == new for old, new in pairs])
    assert len(pairs) > 45_000 and agreement >= min_agreement


def test_turkish_morphemes_round_trip(data, tmp_path):
    corpus = read_corpus(data / "more" / "ekin-turkish.zip", unit="morpheme")
    gold = list_categories(corpus)
    assert {"-past", "-acc", "gel"} <= set(corpus.utterances.vocabulary[:40])
    assert [name for name, _ in Counter(filter(None, gold)).most_common(3)] == ["affix", "verb", "noun"]
    write_csv(corpus.to_table(), tmp_path / "ekin.csv")
    restored = read_corpus(tmp_path / "ekin.csv")
    assert (list(restored), list_categories(restored), list(restored.recordings)) == (
        list(corpus),
        gold,
        list(corpus.recordings),
    )


def test_released_treebank_equals_cleaned_trees(data):
    cleaned = (data / "treebank" / "eve.trees").read_text(encoding="utf-8").splitlines()
    assert list(map(str, read_corpus(data / "treebank" / "eve-original.zip").trees)) == cleaned


def test_childes_db_and_ud_childes(data):
    naomi = read_corpus(data / "childes-db" / "Sachs.csv")
    assert naomi[0].age_months == read_corpus(data / "mintz" / "naomi.zip")[0].age_months
    eve = read_corpus(data / "ud-childes" / "Eve_Brown_eud_gold.conllu")
    assert "Target_Child" not in eve.roles and np.isnan(eve.utterances.ages).all()
    assert list(eve.checksums.values()) == [DOWNLOADS["ud-childes"].files["Eve_Brown_eud_gold.conllu"]]


@pytest.mark.parametrize(
    ("path", "child_count"),
    [
        ("Eng-UK-MOR/Belfast", 8),
        ("Eng-UK-MOR/Wells", 32),
        ("Eng-USA-MOR/Bates", 30),
        ("Eng-USA-MOR/Bernstein", 9),
        ("Eng-USA-MOR/Gleason", 24),
        ("Eng-USA-MOR/NewEngland", 52),
        ("Eng-USA-MOR/Valian", 21),
    ],
)
def test_collection_child_counts(data, tmp_path, path, child_count):
    assert len(set(read_corpus(data / "collection.zip" / path).child)) == child_count
    with zipfile.ZipFile(data / "collection.zip") as archive:
        for name in archive.namelist():
            if name.startswith(path + "/") and name.endswith(".cha"):
                headers = archive.read(name).decode().partition("\n*")[0]
                headers = re.sub(r"\b([A-Z]{3}) \S+ ((Target_)?Child)", r"\1 \2", headers)
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(f"{headers}\n*XXX:\t{name} .\n@End\n", encoding="utf-8")
    assert len(set(read_corpus(tmp_path).child)) == child_count


def test_child_with_marked_sibling_keeps_his_ages(data):
    children = read_corpus(data / "collection.zip" / "Eng-USA-MOR" / "MacWhinney").children()
    ages = np.repeat(children["Ross"].utterances.ages, children["Ross"].utterances.lengths)
    assert list(children) == ["Ross", "Mark"]
    assert (int(np.nanmax(ages)), np.isnan(ages).mean() < 0.05) == (7 * 12 + 5, True)
