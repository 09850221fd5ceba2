"""What a run does for each child: its language, its checkpoints and its warnings."""

import pandas as pd
import pytest

import learnersim as ls
from learnersim.cli.main import main
from learnersim.experiment.notes import Note, format_notes
from learnersim.storage.csv_writer import read_csv
from tests.simulation.helpers import CountingLearner, write_table

pytestmark = pytest.mark.filterwarnings("ignore:.*seed words")
SENTENCES = {
    "Ann": ("eng", "you see the ball"),
    "Léa": ("fra", "tu vois le chat"),
    "Ugo": ("ita", "tu vedi il gatto"),
}


@pytest.fixture
def transcripts(tmp_path):
    directory = tmp_path / "transcripts"
    directory.mkdir()
    for child, (language, sentence) in SENTENCES.items():
        header = f"@Begin\n@Languages:\t{language}\n@Participants:\tCHI {child} Target_Child, MOT Mother\n"
        turns = f"*MOT:\t{sentence} .\n" * 20
        (directory / f"{child}.cha").write_text(f"{header}{turns}@End\n", encoding="utf-8")
    return directory


def test_each_child_gets_its_languages_seed_words_or_the_reason_for_none(transcripts):
    with pytest.warns(UserWarning) as records:
        run = ls.simulate(transcripts, learners=["frames", "seed-contexts"], checkpoints=1, probes=["nonce"])
    messages = "\n".join(str(record.message) for record in records)
    assert (
        "Skipped for Ugo: seed-contexts has no seed words" in messages and "nonce probe for Ugo" in messages
    )
    languages = dict(run.trajectory[["child", "language"]].to_numpy())
    assert languages == {child: language for child, (language, _) in SENTENCES.items()}
    seed_words = {series.child: set(series.seed_words) for series in run.select(model="seed-contexts")}
    assert seed_words.keys() == {"Ann", "Léa"} and "tu" in seed_words["Léa"] - seed_words["Ann"]
    assert set(run.manifest["seed_words"]["fra"]["seed-contexts"]) == seed_words["Léa"]
    assert ("seed-contexts", "Ugo") in {
        (row["model"], row["child"]) for row in run.manifest["skipped_models"]
    }
    assert run.select(child="Ugo", model="frames")


def test_a_run_whose_models_are_all_skipped_fails_with_the_reason(transcripts):
    with pytest.raises(ls.LearnersimError, match="no language pack for Italian"):
        ls.simulate(transcripts / "Ugo.cha", learners=["seed-contexts"])


def test_tag_uses_each_childs_seed_words(transcripts, tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["tag", str(transcripts), "--model", "seeds-only", "--out", str(tmp_path / "tags.csv")])
    table = read_csv(tmp_path / "tags.csv")
    children = ls.read(transcripts).child[table["utterance"]]
    pronouns = table.assign(child=children).query("category == 'pronoun'")
    assert set(zip(pronouns["child"], pronouns["word"], strict=True)) == {("Ann", "you"), ("Léa", "tu")}
    assert "no language pack for Italian" in capsys.readouterr().err


def test_an_agent_takes_the_seed_words_of_its_first_corpus(transcripts):
    agent = ls.Agent(["seed-contexts"]).hear_all(ls.read(transcripts / "Léa.cha"))
    assert "tu" in agent.learners["seed-contexts"].seed_words
    with pytest.raises(ls.LearnersimError, match="no language pack for Italian"):
        ls.Agent(["seed-contexts"]).hear_all(ls.read(transcripts / "Ugo.cha"))


@pytest.mark.parametrize(
    ("checkpoints", "expected", "omitted"),
    [
        ({"words": [3, 4, 20, 999]}, [(4, 20), (20, 22), (54, 24)], "999 words"),
        ({"ages": [10, 21, 21.5, 24]}, [(18, 21), (36, 24), (54, 24)], "10, 21.5 months"),
    ],
)
def test_listed_checkpoints_see_the_input_up_to_them(tmp_path, checkpoints, expected, omitted):
    path = write_table(tmp_path / "table.csv", [(age, "Mother", ["a b"] * 10) for age in (20, 22, 24)])
    with pytest.warns(UserWarning, match=f"No checkpoint at {omitted}"):
        run = ls.simulate(path, learners=[CountingLearner], checkpoints=checkpoints, baselines=["chance"])
    table = run.predictions(model="CountingLearner").drop_duplicates("checkpoint")
    assert list(zip(table["tokens"], table["age_months"], strict=True)) == expected
    assert (2 * table["category"].astype(int)).equals(table["tokens"])
    assert set(run.trajectory.query("model == 'chance'")["tokens"]) == set(table["tokens"])


def test_checkpoints_at_ages_need_ages(transcripts):
    with pytest.raises(ls.LearnersimError, match="checkpoints.ages needs the child's ages"):
        ls.simulate(transcripts, checkpoints={"ages": [20]})


def test_ten_children_give_one_warning_per_model(tmp_path):
    tables = [
        pd.read_csv(write_table(tmp_path / "table.csv", [(20, "Mother", [f"see ball {i}"] * 5)], f"c{i}"))
        for i in range(10)
    ]
    pd.concat(tables).to_csv(tmp_path / "table.csv", index=False)
    settings = {
        "seed_words": {"ball": "noun", "mom": "noun"},
        "checkpoints": 1,
        "baselines": [],
        "twins": False,
    }
    with pytest.warns(UserWarning) as records:
        ls.simulate(tmp_path / "table.csv", learners=["seed-contexts"], controls=False, **settings)
    (record,) = records
    assert str(record.message).endswith("c8, c9: mom.")


def test_merged_notes_do_not_attribute_an_item_to_every_child():
    template = "{item_count} absent for {children}: {items}"
    notes = [Note(template, "Ann", ("cake", "mom")), Note("other"), Note(template, "Bob", ("mom",))]
    assert format_notes(notes) == ["2 absent for one or more of 2 children: mom, cake", "other"]
