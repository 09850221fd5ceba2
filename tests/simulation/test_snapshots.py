import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnersim as ls
from tests.simulation.helpers import RecordingLearner, assert_same_state, make_dated_utterances

DEVELOPMENT = {
    "budget": 300,
    "growth": {"start": 60, "ages": [14, 30]},
    "sleep": {"forget": 0.05},
    "seeding": {"count": 20, "wrong": 0.2},
}


@given(
    st.lists(st.sampled_from([0, 0, 0.5, 3]), min_size=2, max_size=12),
    st.integers(0, 12),
    st.sampled_from([{}, {"words": 3}]),
    st.sampled_from([{"ages": [19, 22]}, {"words": 9}]),
)
def test_a_split_anywhere_changes_no_event(tmp_path_factory, gaps, split_index, sleep, growth):
    utterances, file = (
        make_dated_utterances(*(18 + np.cumsum(gaps))),
        tmp_path_factory.getbasetemp() / "recording.npz",
    )
    settings = {
        "sleep": sleep,
        "growth": {"start": 20, **growth},
        "seeding": {"ages": {"ball": 18.5, "bed": 21}},
    }
    ls.Agent([RecordingLearner], **settings).hear_all(utterances[:split_index]).save(file)
    resumed = ls.Agent.load(file, own=[RecordingLearner]).hear_all(utterances[split_index:])
    assert_same_state(resumed, ls.Agent([RecordingLearner], **settings).hear_all(utterances))


def test_the_default_learners_resume_exactly_also_on_new_speech(corpus, tmp_path):
    new = ["a wug daxes the blicket", "is the wug here?"] * 20
    ls.Agent(**DEVELOPMENT).hear_all(corpus[:333]).save(tmp_path / "agent.npz")
    resumed = ls.Agent.load(tmp_path / "agent.npz").hear_all(corpus[333:]).hear_all(new)
    assert_same_state(resumed, ls.Agent(**DEVELOPMENT).hear_all([*corpus, *new]))


def test_a_snapshot_never_names_code_to_run(tmp_path):
    ls.Agent([RecordingLearner]).save(tmp_path / "plugin.npz")
    with pytest.raises(ls.LearnersimError, match=r"own=\[RecordingLearner\]"):
        ls.Agent.load(tmp_path / "plugin.npz")


class FileCreator:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_in_a_snapshot_is_refused_and_not_run(tmp_path):
    np.savez(tmp_path / "pickled.npz", json=np.array([FileCreator(tmp_path / "ran")], object))
    with pytest.raises(ls.LearnersimError, match="not a learnersim snapshot"):
        ls.Agent.load(tmp_path / "pickled.npz")
    assert not (tmp_path / "ran").exists()


def test_a_later_format_and_a_truncated_file_are_refused(tmp_path):
    file = tmp_path / "agent.npz"
    text = json.dumps({"format": 3, "kind": "snapshot", "content": {}})
    np.savez(file, json=np.frombuffer(text.encode(), np.uint8))
    with pytest.raises(ls.LearnersimError, match="its format is 3"):
        ls.Agent.load(file)
    file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(ls.LearnersimError, match="damaged"):
        ls.Agent.load(file)
