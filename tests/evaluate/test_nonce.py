from zlib import crc32

import numpy as np
import pytest

import learnersim as ls
from learnersim.core.stimuli import SHIPPED, get_slot_neighbors, read_stimuli
from learnersim.evaluate.probes import nonce_preference
from learnersim.simulation.controls import scramble_tokens

NOUNS, VERBS = ("ball", "cup", "dog", "hat"), ("eat", "run", "sing", "jump")
UTTERANCES = [
    *(f"{cue} {noun}" for cue in ("the", "a", "your", "my") for noun in NOUNS),
    *(f"{cue} {verb}" for cue in ("you", "i", "we", "they") for verb in VERBS),
] * 5
HEADER = "role,category,text\n"
STIMULI = (
    HEADER + "word,,dax\nfamiliarise,noun,the _\nfamiliarise,verb,you _\ntest,noun,my _\ntest,verb,we _\n"
)
NO_PREFERENCE = {"noun": 0, "verb": 0, "": 0}


class CueLearner:
    """Assigns a word the category of the first cue that precedes it."""

    def __init__(self, noun_cues="the a", verb_cues="you i"):
        self.cues = dict.fromkeys(noun_cues.split(), "N") | dict.fromkeys(verb_cues.split(), "V")
        self.categories = {}

    def hear(self, utterance):
        for previous, word in zip(utterance, utterance[1:], strict=False):
            if previous in self.cues:
                self.categories.setdefault(word, self.cues[previous])

    def categorize(self, utterance):
        return [self.categories.get(word) for word in utterance]


class PreviousWordHash:
    """Learns nothing."""

    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return [crc32(word.encode()) % 45 for word in ["", *utterance][:-1]]


def train_learner(learner):
    for line in UTTERANCES:
        learner.hear(line.split())
    return learner


def compute_preferences(model, heard=UTTERANCES, **settings):
    scores = nonce_preference(model, heard, **settings)
    return {score.category: score.value for score in scores if score.metric == "nonce_preference"}


@pytest.fixture
def stimuli_path(tmp_path):
    (tmp_path / "stimuli.csv").write_text(STIMULI, encoding="utf-8")
    return tmp_path / "stimuli.csv"


def test_a_learner_generalizes_only_the_categories_that_it_has(stimuli_path):
    learner = train_learner(CueLearner())
    assert min(compute_preferences(learner, stimuli=stimuli_path).values()) > 0.95
    assert "dax" not in learner.categories
    actual = compute_preferences(train_learner(CueLearner(verb_cues="i")), stimuli=stimuli_path)
    assert actual["noun"] > 0.95 and actual["verb"] == 0


def test_a_category_bound_to_one_context_generalizes_through_its_words(stimuli_path):
    class ContextLabeler(CueLearner):
        def categorize(self, utterance):
            return [None, *utterance[:-1]]

    assert min(compute_preferences(ContextLabeler(), stimuli=stimuli_path).values()) > 0.8


@pytest.mark.parametrize("name", ["frames", "exchange"])
def test_the_probe_does_not_modify_a_learner(name):
    corpus = ls.synthetic(words=3000)
    learner = ls.model(name).fit(corpus)
    expected = learner.state()
    assert compute_preferences(learner, corpus).keys() == {"noun", "verb", ""}
    assert all(np.array_equal(array, expected[key]) for key, array in learner.state().items())


@pytest.mark.parametrize("name", ["frames", "hmm", "exchange", "bootstrap", "semantic", "seed-contexts"])
def test_an_untrained_learner_has_no_preference(name):
    assert compute_preferences(ls.model(name), ls.synthetic(words=3000)) == NO_PREFERENCE


def test_a_plugin_that_learns_nothing_has_no_gain_over_its_controls():
    run = ls.simulate(
        ls.synthetic(3000), learners=[PreviousWordHash], probes=["nonce"], checkpoints=1, batch_checkpoints=1
    )
    rows = run.probes.query("kind == 'online' and metric == 'nonce_preference'")
    assert rows["value"].abs().max() > 0.1
    assert rows["value"].tolist() == rows["scrambled"].tolist() == rows["untrained"].tolist()


def test_a_batch_control_is_refitted_on_its_own_scrambled_input(monkeypatch):
    utterances = ls.synthetic(2000).utterances
    scrambled, inputs = scramble_tokens(utterances, 0), []
    control = ls.model("commonest").fit(scrambled)
    fit = type(control).fit
    monkeypatch.setattr(type(control), "fit", lambda model, data: inputs.append(data) or fit(model, data))
    nonce_preference(control, utterances)
    assert [list(data[: len(scrambled)]) for data in inputs] == [list(scrambled)] * 2


def test_a_plugin_batch_model_is_refitted_with_the_nonce_word(stimuli_path):
    class BatchCueModel:
        def fit(self, utterances):
            self.learner = CueLearner()
            for utterance in utterances:
                self.learner.hear(utterance)

        def categorize(self, utterance):
            return self.learner.categorize(utterance)

    model = ls.model(BatchCueModel).fit(UTTERANCES)
    assert min(compute_preferences(model, stimuli=stimuli_path).values()) > 0.95


def test_a_bias_toward_nouns_cancels_in_the_mean(stimuli_path):
    heard = UTTERANCES + [f"my thing{index}" for index in range(30)]
    model = ls.model("commonest", categories=17).fit(heard)
    actual = compute_preferences(model, heard, stimuli=stimuli_path, repetitions=1)
    assert actual["noun"] > 0.9 and actual["verb"] < -0.9 and actual[""] == pytest.approx(0)


def test_a_model_with_one_category_has_no_preference():
    assert compute_preferences(ls.model("commonest", categories=1).fit(UTTERANCES)) == NO_PREFERENCE


def test_stimuli_that_do_not_match_the_input_give_no_score(stimuli_path):
    learner = train_learner(CueLearner())
    assert compute_preferences(learner, stimuli="french") == {}
    assert compute_preferences(learner, [*UTTERANCES, "a dax"], stimuli=stimuli_path) == {}
    assert compute_preferences(CueLearner(), []) == {}


def test_the_default_stimuli_follow_the_language_of_the_corpus(tmp_path):
    contexts = [context for group in read_stimuli("french").test.values() for context in group]
    path = tmp_path / "speech.txt"
    path.write_text("\n".join(" ".join(context).replace("_", "mot") for context in contexts), "utf-8")
    corpus = ls.read(path, language="fra")
    model = ls.model("commonest").fit(corpus)
    assert compute_preferences(model, corpus) == compute_preferences(model, corpus, stimuli="french") != {}
    assert compute_preferences(model, corpus, stimuli="english") == {}
    with pytest.raises(ls.LearnersimError, match="no language pack for Finnish"):
        nonce_preference(model, ls.read(path, language="fin"))


@pytest.mark.parametrize("name", SHIPPED)
def test_built_in_test_contexts_share_no_neighbor_with_familiarization(name):
    design = read_stimuli(name)
    familiar, novel = (
        {word for contexts in phase.values() for context in contexts for word in get_slot_neighbors(context)}
        for phase in (design.familiarise, design.test)
    )
    assert familiar & novel <= {""} and list(design.familiarise) == ["noun", "verb"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STIMULI + "test,noun,my dax\n", "line 7: .*context"),
        (STIMULI + "train,noun,a _\n", "line 7: .*role"),
        (STIMULI + "word,,two words\n", "line 7: .*nonce word"),
        (STIMULI + "test,noun,see the _\n", "line 7: .*test context"),
        (STIMULI + "familiarise,adjective,very _\n", "'adjective' has no test context"),
        (HEADER + "word,,dax\nfamiliarise,noun,the _\ntest,noun,my _\n", "categories"),
        (STIMULI.replace("word,,dax\n", ""), "role"),
    ],
)
def test_invalid_stimuli_are_rejected(stimuli_path, text, message):
    stimuli_path.write_text(text, encoding="utf-8")
    with pytest.raises(ls.LearnersimError, match=message):
        nonce_preference(CueLearner(), UTTERANCES, stimuli_path)
