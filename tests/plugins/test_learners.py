import pickle
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import inf

import numpy as np
import pytest

import learnersim as ls
from learnersim.plugins.factory import create_plugin_spec

UTTERANCES = ["the dog runs", "a cat sleeps", "the cat runs fast", "go"]
SOURCE = """
from plugin_test_helper import initial

class Initials:
    def hear(self, utterance):
        pass

    def categorize(self, utterance):
        return [initial(word) for word in utterance]
"""


class WordCounter:
    def __init__(self, budget=50, rate=1, name="x", strict=False, sizes=(1, 2), *args, **kwargs):
        self.arguments = budget, rate, name, strict, sizes, args, kwargs
        self.counts = defaultdict(int)

    def hear(self, utterance):
        for word in utterance:
            self.counts[word] += 1

    def categorize(self, utterance):
        return [self.counts[word] or None for word in utterance]


class MinimalLearner:
    result = None

    def hear(self, utterance):
        self.last = utterance

    def categorize(self, utterance):
        return self.result


@pytest.fixture
def plugin_directory(tmp_path, monkeypatch):
    (tmp_path / "plugin_test_learner.py").write_text(SOURCE, encoding="utf-8")
    (tmp_path / "plugin_test_helper.py").write_text(
        "def initial(word):\n    return word[0]\n", encoding="utf-8"
    )
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    for name in [name for name in sys.modules if name.startswith(("plugin_test_", "_learnersim_plugin_"))]:
        del sys.modules[name]


def test_constructor_gets_only_what_it_names_with_text_parsed():
    model = ls.model(
        WordCounter, seed=3, budget="none", rate="0.5", name="007", strict="true", sizes="[3, 4]"
    )
    assert model.inner.arguments == (None, 0.5, "007", True, [3, 4], (), {})
    assert ls.model(WordCounter).inner.arguments[:2] == (50, 1)
    for params, message in [
        ({"rat": 1}, "Did you mean 'rate'"),
        ({"rate": "x"}, "rate"),
        ({"budget": -1}, "budget"),
    ]:
        with pytest.raises(ls.LearnersimError, match=message):
            ls.model(WordCounter, **params)


def test_defaults_that_are_not_plain_values_are_left_to_the_constructor():
    @dataclass
    class Data(MinimalLearner):
        word_counts: dict = field(default_factory=dict)
        limit: float = inf
        size: object = len

    assert ls.model(Data).inner == Data()
    assert ls.model(Data, limit="3", size=max).inner == Data(limit=3, size=max)


def test_class_without_traces_is_unbudgeted_and_never_resized():
    model = ls.model(MinimalLearner, budget=100).fit(UTTERANCES)
    model.resize(50)
    model.sleep(forget=0.5)
    assert (model.budget, model.budgeted, "traces" in model.get_diagnostics()) == (None, False, False)
    for call, method in [(model.state, "state"), (lambda: model.know({}), "know")]:
        with pytest.raises(ls.LearnersimError, match=f"needs a method named {method}"):
            call()


def test_utterance_reads_as_words_with_prosody():
    model = ls.model(MinimalLearner)
    model.hear("Where is the ball?")
    utterance = model.inner.last
    assert (list(utterance), utterance.sentence_type) == (["where", "is", "the", "ball"], "wh-question")


def test_scoring_never_changes_a_learner_whose_categorize_mutates():
    model = ls.model(WordCounter).fit(UTTERANCES)
    assert model.categorize("the dax") == [2, None]
    ls.score(model, ["blick gorp"])
    assert "dax" not in model.inner.counts and "blick" not in model.inner.counts


def test_instance_is_copied_and_keeps_its_state():
    plugin = WordCounter()
    plugin.hear(["the"])
    assert ls.model(plugin).fit(UTTERANCES).categorize("the") == [3]
    assert ls.score(plugin, ["the dog"]).set_index("metric")["value"]["coverage"] == 0.5
    assert plugin.counts == {"the": 1}


def test_lexicon_and_names_come_from_categorize():
    model = ls.model(WordCounter).fit(UTTERANCES)
    assert model.lexicon().query("category == '2'")["word"].tolist() == ["cat", "runs", "the"]
    assert not model.named


def test_declared_names_are_scored_by_name():
    class Seeded:
        category_names = ("noun", "verb")

        def __init__(self, seed_words):
            self.seeds = {word: name for word, name in seed_words.items() if name in self.category_names}

        def hear(self, utterance):
            pass

        def categorize(self, utterance):
            return [self.seeds.get(word, np.nan) for word in utterance]

    corpus, seeds = ls.synthetic(words=2000), {"ball": "noun", "want": "verb"}
    plugin, baseline = (ls.model(model, seed_words=seeds).fit(corpus) for model in (Seeded, "seeds-only"))
    assert ls.score(plugin, corpus).equals(ls.score(baseline, corpus))
    assert "accuracy" in set(ls.score(plugin, corpus)["metric"])


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (None, "returned NoneType"),
        ("ab", "returned str"),
        ([1], "returned 1 categories for the 2 words of 'a b'"),
        ([[1], [2]], "numbers, strings or tuples"),
    ],
)
def test_invalid_result_is_explained(result, message):
    plugin = MinimalLearner()
    plugin.result = result
    with pytest.raises(ls.LearnersimError, match=message):
        ls.score(plugin, ["a b"])


def test_state_holds_arrays_and_plain_values_only():
    class Saved(MinimalLearner):
        stored = {"table": np.arange(3), "pairs": {("a", 1): {2.5}}}

        def state(self):
            return self.stored

        def restore(self, state):
            self.restored = state

    model = ls.model(Saved)
    restored = ls.model(Saved).restore(model.state()).inner.restored
    assert restored["pairs"] == Saved.stored["pairs"] and restored["table"].tolist() == [0, 1, 2]
    model.inner.stored = {"counts": Counter("ab")}
    with pytest.raises(ls.LearnersimError, match="plain dicts"):
        model.state()


@pytest.mark.parametrize("address", ["plugin_test_learner.py:Initials", "plugin_test_learner:Initials"])
def test_worker_needs_none_of_the_users_files(plugin_directory, address):
    spec = create_plugin_spec(address)
    assert spec.target == f"{plugin_directory / 'plugin_test_learner.py'}:Initials"
    payload = pickle.dumps(spec)
    for file in plugin_directory.glob("*.py"):
        file.unlink()
    code = (
        "import pickle, sys; e = pickle.load(sys.stdin.buffer); "
        "print(e.build_model(e.validate_params()).categorize('a dog'))"
    )
    process = subprocess.run([sys.executable, "-c", code], input=payload, capture_output=True, check=True)
    assert process.stdout.decode().strip() == "['a', 'd']"


def test_edited_file_is_loaded_again(plugin_directory):
    before = create_plugin_spec("plugin_test_learner.py:Initials")
    (plugin_directory / "plugin_test_learner.py").write_text(
        SOURCE.replace("initial(word)", "1"), encoding="utf-8"
    )
    after = create_plugin_spec(before.target)
    assert after.checksum != before.checksum and ls.model(after).categorize("dog") == [1]


@pytest.mark.parametrize(
    ("source", "address", "message"),
    [
        (SOURCE, "module.py:Initial", "Did you mean 'Initials'"),
        (SOURCE, "missing.py:Initials", "missing.py"),
        (SOURCE, "no_such_module:Initials", "Cannot import"),
        (SOURCE, "module.py:", "file.py:name"),
        ("x = 1\nclass A(:\n", "module.py:A", "line 2: SyntaxError"),
        ("x = 1\n\n1 / 0\n", "module.py:A", "line 3: ZeroDivisionError"),
        ("class A:\n    def hear(self, words): pass\n", "module.py:A", "no method named categorize"),
    ],
)
def test_class_that_cannot_be_loaded_is_explained(plugin_directory, source, address, message):
    (plugin_directory / "module.py").write_text(source, encoding="utf-8")
    with pytest.raises(ls.LearnersimError, match=message):
        create_plugin_spec(address)
