"""The scrambled and untrained controls."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.experiment.planner import build_plan
from learnersim.experiment.recorder import Recorder
from learnersim.simulation.controls import scramble_tokens
from learnersim.simulation.corpus_cache import CorpusCache
from tests.simulation.helpers import CountingLearner

pytestmark = pytest.mark.filterwarnings("ignore:.*seed words")
LEARNERS_ONLY = {"twins": False, "baselines": []}


def create_numbered_tokens(token_count):
    """Return utterances of five tokens, in which each word is its own position."""
    return UtteranceBatch.from_utterances([list(map(str, range(i, i + 5))) for i in range(0, token_count, 5)])


def get_positions(utterances):
    return np.array(utterances.vocabulary, int)[utterances.token_indices]


@given(st.integers(0, 1_000), st.integers(1, 5_000))
def test_every_prefix_has_nearly_the_same_tokens(seed, token_count):
    positions = get_positions(scramble_tokens(create_numbered_tokens(5_000), seed))
    assert sorted(positions) == list(range(5_000))
    assert (positions[:token_count] >= token_count).sum() <= max(40, 0.04 * token_count)


def test_scrambling_removes_adjacency_and_keeps_utterance_lengths():
    original = create_numbered_tokens(20_000)
    scrambled = scramble_tokens(original, 0)
    assert np.mean(np.diff(get_positions(scrambled)) == 1) < 0.005
    assert np.array_equal(scrambled.offsets, original.offsets)
    assert not np.array_equal(scrambled.token_indices, scramble_tokens(original, 1).token_indices)


def test_the_scrambled_control_equals_an_agent_trained_on_scrambled_input(corpus):
    settings = {"budget": 300, "growth": {"start": 50, "ages": [14, 30]}, "sleep": {"forget": 0.1}}
    settings |= {"learners": ["seed-contexts"], "seeding": {"count": 20}, "seed": 3}
    (dataset,) = build_plan(ls.scenario(**settings), CorpusCache(corpus)).datasets.values()
    agent = ls.Agent(**settings).hear_all(scramble_tokens(dataset.training_data, 3))
    learner = agent.learners["seed-contexts"]
    expected = learner.name_categories(learner.label(dataset.test_set.utterances).tolist())
    final_scores = []
    for checkpoints in (1, 7):
        run = ls.simulate(corpus, checkpoints=checkpoints, **settings, **LEARNERS_ONLY)
        table = run.select()[0].controls["scrambled"].build_table(-1)
        assert table["category"].tolist() == [category or "" for category in expected]
        row = run.trajectory.query("metric == 'accuracy' and category == ''").iloc[-1]
        scored = table.query("gold != ''")
        assert row["scrambled"] == pytest.approx((scored["gold"] == scored["category"]).mean())
        final_scores.append(row["scrambled"])
    assert final_scores[0] == final_scores[1] != row["value"]


def test_the_untrained_control_hears_nothing_and_the_scrambled_one_everything(corpus):
    (series,) = ls.simulate(corpus, learners=[CountingLearner], checkpoints=3, **LEARNERS_ONLY).select()
    assert set(series.controls["untrained"].build_table()["category"]) == {"0"}
    assert series.controls["scrambled"].build_table(-1).equals(series.build_table(-1))


def test_the_untrained_control_is_scored_again_only_when_seed_words_arrive(corpus, monkeypatch):
    calls, record_checkpoint = Counter(), Recorder.record_checkpoint

    def count_call(recorder, model, position):
        calls[model.traces == 0] += 1
        record_checkpoint(recorder, model, position)

    monkeypatch.setattr(Recorder, "record_checkpoint", count_call)
    seeding = {
        "seed_words": {"you": "pronoun", "the": "determiner"},
        "seeding": {"ages": {"you": 0, "the": 30}},
    }
    run = ls.simulate(corpus, learners=["seed-contexts"], checkpoints=6, **seeding, **LEARNERS_ONLY)
    table = run.select()[0].controls["untrained"].build_table().query("category != ''")
    words_by_age = table.groupby("age_months")["word"].agg(set)
    assert words_by_age.tolist() == [{"you"} if age < 30 else {"you", "the"} for age in words_by_age.index]
    assert calls == {False: 12, True: 2}


def test_controls_add_columns_and_no_rows(corpus):
    settings = {"learners": ["frames"], "checkpoints": 2, "baselines": ["chance"]}

    def list_controlled_models(table, control):
        return set(table.loc[table[control].notna(), "model"])

    plain = ls.simulate(corpus, **settings, controls=False).trajectory
    controlled = ls.simulate(corpus, **settings).trajectory
    assert plain[["scrambled", "untrained"]].isna().all(axis=None)
    assert plain.equals(controlled.assign(scrambled=np.nan, untrained=np.nan))
    assert list_controlled_models(controlled, "scrambled") == {"frames"}
    probes = ls.simulate(corpus, **settings, probes=["perplexity"]).probes
    assert list_controlled_models(probes, "scrambled") == {"frames", "batch-frames"}
    assert list_controlled_models(probes, "untrained") == {"frames"}


def test_a_failing_control_is_a_warning_and_keeps_the_learners_scores(corpus):
    class NeedsInput:
        def hear(self, utterance):
            self.category = 1

        def categorize(self, utterance):
            return [self.category] * len(utterance)

    with pytest.warns(UserWarning, match="untrained control of NeedsInput failed"):
        run = ls.simulate(corpus, learners=[NeedsInput], checkpoints=1, **LEARNERS_ONLY)
    assert not run.manifest["failures"] and run.trajectory["untrained"].isna().all()
    assert list(run.select()[0].controls) == ["scrambled"]
