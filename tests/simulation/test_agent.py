from collections import Counter

import pytest

import learnersim as ls
from learnersim.config.schema import DevelopmentConfig
from learnersim.simulation.seeding import build_seed_schedule
from tests.simulation.helpers import RecordingLearner, assert_same_state, make_dated_utterances

SEEDS = {"all": {"seed_words": {"ball": "noun", "eat": "verb"}}}


def get_log(agent):
    return agent.learners["RecordingLearner"].inner.log


def test_events_at_one_instant_come_in_the_stated_order():
    def add_speech(agent):
        yield agent.at(age=20)
        agent.hear("extra speech")

    agent = ls.Agent(
        [RecordingLearner],
        budget=100,
        params=SEEDS,
        growth={"start": 50, "ages": [18, 20], "steps": 1},
        seeding={"ages": {"ball": 10, "eat": 20}},
        sleep={},
    )
    agent.hear_all(make_dated_utterances(18, 18, 20), [add_speech])
    at_start, at_20_months = (
        ["budget 50", "know ball"],
        ["budget 100", "know ball eat", "sleep", "extra speech"],
    )
    assert get_log(agent) == [*at_start, "u0 x", "u1 x", *at_20_months, "u2 x"]


def test_the_clock_runs_in_months_for_a_plain_timeout():
    observations = []

    def observe_monthly(agent):
        while True:
            yield agent.clock.timeout(1)
            observations.append((agent.clock.now, agent.progress.utterance_count))

    ls.Agent([RecordingLearner]).hear_all(
        make_dated_utterances(18, 18.5, 18.5, 19.5, 21.2), [observe_monthly]
    )
    assert observations == [(19, 3), (20, 4), (21, 4)]


def test_without_ages_processes_go_by_words():
    agent = ls.Agent(
        [RecordingLearner], budget=100, growth={"start": 20, "words": 8, "steps": 2}, sleep={"words": 5}
    )
    agent.hear_all(make_dated_utterances(*[None] * 5))
    growth_events = ["budget 20", "u0 x", "u1 x", "budget 60", "u2 x", "sleep", "u3 x", "budget 100"]
    assert get_log(agent) == [*growth_events, "u4 x", "sleep"]


@pytest.mark.parametrize(
    "setting", [{"sleep": {}}, {"growth": {"start": 20, "ages": [1, 2]}}, {"seeding": {"ages": {"ball": 9}}}]
)
def test_a_process_that_needs_ages_says_so(setting):
    with pytest.raises(ls.LearnersimError, match=f"{next(iter(setting))}.* needs the child's ages"):
        ls.Agent([RecordingLearner], **setting).hear_all(["no age here"])


def test_the_clock_is_monotonic_and_fills_a_missing_age():
    agent = ls.Agent([RecordingLearner], sleep={}).hear_all(make_dated_utterances(None, 20, None, 18, 21))
    assert get_log(agent) == ["u0 x", "u1 x", "u2 x", "u3 x", "sleep", "u4 x"]


def test_hearing_one_at_a_time_equals_hearing_all(corpus):
    settings = {"budget": 300, "sleep": {"forget": 0.05}, "growth": {"start": 50, "ages": [15, 30]}}
    single = ls.Agent(**settings)
    for index, utterance in enumerate(corpus):
        single.hear(utterance)
        if index % 250 == 0:
            single.categorize("the dax is here")
    assert_same_state(single, ls.Agent(**settings).hear_all(corpus))


def test_an_agent_with_no_process_learns_what_a_standalone_learner_does(corpus):
    agent = ls.Agent(["frames"], budget=200).hear_all(corpus)
    assert agent.learners["frames"].lexicon().equals(ls.model("frames", budget=200).fit(corpus).lexicon())


def test_shares_divide_one_total_and_its_growth(corpus):
    settings = {"budget": 400, "shares": {"frames": 1, "hmm": 3}, "growth": {"start": 200, "words": 2_000}}
    agent = ls.Agent(["frames", "hmm"], **settings).hear_all(corpus[:10])
    assert [learner.budget for learner in agent.learners.values()] == [50, 150]
    agent.hear_all(corpus[10:])
    assert [learner.budget for learner in agent.learners.values()] == [100, 300]
    assert 300 < sum(learner.traces for learner in agent.learners.values()) <= 400


def test_sleep_forgets_the_stated_share(corpus):
    before_sleep = ls.Agent(["frames"]).hear_all(corpus).learners["frames"]
    sleep_config = {"forget": 0.5, "words": len(corpus.utterances.token_indices)}
    after_sleep = ls.Agent(["frames"], sleep=sleep_config).hear_all(corpus).learners["frames"]
    assert 0.4 * before_sleep.traces < after_sleep.traces <= 0.5 * before_sleep.traces + 1


def test_seed_words_are_drawn_evenly_and_a_share_is_wrong():
    true_categories = {f"{name}{i}": name for name in ("noun", "verb", "adverb") for i in range(10)}

    def draw_seed_words(seed, **seeding):
        schedule = build_seed_schedule(true_categories, DevelopmentConfig(seed=seed, seeding=seeding))
        return {word: category for word, (_, category) in schedule.items()}

    assert Counter(draw_seed_words(0, count=6).values()) == {"noun": 2, "verb": 2, "adverb": 2}
    assert draw_seed_words(0, count=6).items() < draw_seed_words(0, count=9).items()
    assert draw_seed_words(0, count=6) != draw_seed_words(1, count=6)
    assert (
        sum(true_categories[word] != category for word, category in draw_seed_words(0, wrong=0.2).items())
        == 6
    )
