"""Other instances of the kinds of input in reader_cases/, and the options `language` and `age_unit`."""

import pandas as pd
import pytest

from learnersim import LearnersimError
from learnersim.corpus import generate_corpus, read_corpus
from tests.corpus.helpers import EXAMPLES, format_tagged, format_utterances, list_categories


@pytest.mark.parametrize(
    ("language", "main_tier", "mor_tier", "expected"),
    [
        ("eng", "<go up> [x 2] now", "v|go adv|up adv|now", "go/v up/adv go/ up/ now/adv"),
        ("eng", "<no [x 2] way> [x 2]", "co|no n|way", "no/co no/ way/n no/ no/ way/"),
        ("eng", "da [: that] [x 2] one", "det|that n|one", "da/det da/ one/n"),
        ("eng", "go [x 2] [//] stop", "v|stop", "go/ go/ stop/v"),
        ("eng", "⌊3lift it⌋3 ⌈ 2 ⌉", "v|lift pro|it num|2", "lift/v it/pro 2/num"),
        ("eng", "d'you see", "aux|do~pron|you verb|see", "d'you/aux see/verb"),
        ("fra", "qu'j'aime", "sconj|que~pron|je~verb|aimer", "qu'j'aime/verb"),
        ("fra", "l'as-tu", "pro|le$v|avoir~pro|tu", "l'as-tu/v"),
        ("ita", "dell'acqua dammi", "adp|di~noun|acqua verb|dare~pron|mi", "dell'acqua/noun dammi/verb"),
    ],
)
def test_chat_notation(write_chat, language, main_tier, mor_tier, expected):
    path = write_chat(body=f"*MOT:\t{main_tier} .\n%mor:\t{mor_tier} .", language=language)
    assert format_tagged(read_corpus(path)) == [expected]


def test_nested_repetition_is_bounded(write_chat):
    corpus = read_corpus(write_chat(body="*MOT:\t<<a [x 9999]> [x 9999] b> [x 9999] .\n*MOT:\tok ."))
    assert (format_utterances(corpus), "limit" in corpus.skipped[0].cause) == (["ok."], True)


def test_sibling_marked_as_target_is_input_after_export(write_file):
    text = "@Participants:\tCHI Target_Child, SIB Target_Child\n*CHI:\tmine .\n*SIB:\tno ."
    path = write_file("a.cha", text)
    assert format_utterances(read_corpus(path, speakers="child")) == ["mine."]
    assert format_utterances(read_corpus(read_corpus(path, speakers="all").to_table())) == ["no."]


@pytest.mark.parametrize("template", ["{}: ", "*{}:\t", "**{}**: ", "**{}:** ", "[{}]: "])
@pytest.mark.parametrize(("adult", "child"), [("MOT", "CHI"), ("Mother", "Child")])
def test_speaker_labels(write_file, template, adult, child):
    turns = [(adult, "look xxx here ."), (child, "dog ."), (adult, "yes [laughs] !")]
    path = write_file("a.txt", "\n".join(template.format(label) + text for label, text in turns))
    assert format_utterances(read_corpus(path)) == ["look here.", "yes!"]


def test_colon_in_plain_text_is_not_a_label(write_file):
    assert format_utterances(read_corpus(write_file("a.txt", "look: a dog"))) == ["look a dog"]


@pytest.mark.parametrize("text", ['{"text": "hi"}', '[\n  {\n    "text": "hi"}]', '["a", "b"]', "<?xml ?>"])
def test_markup_in_text_file_is_refused(write_file, text):
    with pytest.raises(LearnersimError, match="holds (JSON|XML)"):
        read_corpus(write_file("a.txt", text))


def create_db_table(ages):
    return pd.DataFrame({"gloss": "hi", "speaker_role": "Mother", "target_child_age": ages})


@pytest.mark.parametrize(
    ("ages", "age_unit", "expected"),
    [
        ([91.3125, 182.625], "days", [3, 6]),
        ([80, 90], "months", [80, 90]),
        ([182.625, 365.25], None, [6, 12]),
        ([20, 89.0019302], None, [20, 89]),
        ([20, 0], None, [20, None]),
    ],
)
def test_childes_db_age_unit(ages, age_unit, expected):
    corpus = read_corpus(create_db_table(ages), age_unit=age_unit)
    assert [utterance.age_months for utterance in corpus] == expected


@pytest.mark.parametrize("ages", [[91, 183], [60.875]])
def test_ambiguous_age_unit_is_refused_in_a_directory(write_file, tmp_path, ages):
    write_file("a.csv", create_db_table([500]).to_csv())
    write_file("b.csv", create_db_table(ages).to_csv())
    with pytest.raises(LearnersimError, match="b.csv.*target_child_age.*age_unit"):
        read_corpus(tmp_path)


def test_age_unit_without_childes_db_table_is_refused():
    with pytest.raises(LearnersimError, match="age_unit applies"):
        read_corpus(EXAMPLES, age_unit="days")


def test_childes_db_tokens_are_sorted_and_must_be_complete():
    table = pd.DataFrame(
        {"gloss": ["c", "b", "a"], "token_order": [1, 2, 1], "utterance_id": [10, 9, 9], "language": "fra"}
    ).assign(speaker_role="Mother")
    corpus = read_corpus(table)
    assert (format_utterances(corpus), corpus.language) == (["a b", "c"], "fra")
    with pytest.raises(LearnersimError, match="selected words only"):
        read_corpus(table[1:2])


def test_childes_db_child_id_takes_precedence_over_name():
    table = create_db_table([20, 21, 22]).assign(
        target_child_id=[1, 1, 2], target_child_name=["Al", "AL", "Al"]
    )
    assert list(read_corpus(table).child) == ["Al (1)", "Al (1)", "Al (2)"]


def test_dataframe_equals_its_corpus(write_file):
    corpus = generate_corpus(300, children=2)
    table = corpus.to_table()
    restored = read_corpus(table.set_index("utterance"))
    assert (list(restored), list_categories(restored)) == (list(corpus), list_categories(corpus))
    assert list(read_corpus([table, EXAMPLES]).children()) == ["synthetic-1", "synthetic-2", "Mira", "Theo"]
    with pytest.raises(LearnersimError, match="DataFrame.*'word'"):
        read_corpus(table.drop(columns="word"))
    with pytest.raises(LearnersimError, match="no rows"):
        read_corpus(table[:0])


def test_symbols_with_word_tags_are_not_punctuation():
    table = pd.DataFrame(
        {"utterance": 1, "word": ["a", "-", ",", "b", "!"], "tag": ["X", "SYM", "Fc", "X", ""]}
    )
    assert format_utterances(read_corpus(table)) == ["a - b!"]


@pytest.mark.parametrize(
    ("name", "comment", "expected"),
    [
        ("fr_gsd-ud-dev.conllu", "", "fra"),
        ("UD_German-GSD/a.conllu", "", "deu"),
        ("a.conllu", "# language = es\n", "spa"),
        ("a.conllu", "", ""),
    ],
)
def test_conllu_language(write_file, name, comment, expected):
    assert read_corpus(write_file(name, comment + "1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n")).language == expected


def test_language_is_per_child_and_survives_export(write_chat, write_file, tmp_path):
    write_chat("data/Ann/1.cha", language="", headers="@Languages:\tfra, eng\n")
    write_chat("data/Ann/2.cha", language="")
    write_chat("data/Tom/1.cha")
    corpus = read_corpus(tmp_path / "data")
    assert list(read_corpus(corpus.to_table()).languages) == list(corpus.languages) == ["fra", "fra", "eng"]
    assert (corpus.language, corpus[2:].language) == ("fra", "eng")
    assert set(read_corpus(tmp_path / "data", language="es").languages) == {"spa"}
    pack = write_file("ita/wh-words.txt", "dove").parent
    corpus = read_corpus(write_file("a.txt", "dove dorme il gatto?"), language=pack)
    assert (corpus.language, corpus.get_pack_source(), corpus[0].sentence_type) == (
        "ita",
        pack,
        "wh-question",
    )


def test_unstated_language_that_is_not_english_is_undetermined(write_file):
    assert read_corpus(write_file("a.txt", "\n".join(f"w{i} la casa" for i in range(200)))).language == "und"
