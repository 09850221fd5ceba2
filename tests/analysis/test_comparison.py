from math import inf, isnan

import pytest

import learnersim as ls
from learnersim import LearnersimError, analysis


def build_curve(value, **columns):
    return {"values": [value / 2, value / 2, value], **columns}


def build_twin_curve(value, **columns):
    return {"model": "batch-hmm", "values": [None, None, value], **columns}


def get_only_row(table):
    assert len(table) == 1
    return table.iloc[0]


def test_analysis_is_reached_from_the_package():
    assert ls.analysis is analysis


def test_the_gap_splits_into_forgetting_and_hearing_once(make_run):
    curves = []
    for child, limited, unlimited, batch in [("Ann", 0.3, 0.5, 0.6), ("Bob", 0.5, 0.7, 1.0)]:
        curves += [build_curve(limited, child=child, condition="budget=100")]
        curves += [build_curve(unlimited, child=child, condition="budget=none", budget=None)]
        curves += [
            build_twin_curve(batch, child=child, condition=f"budget={budget}") for budget in (100, "none")
        ]
    limited, unlimited = analysis.against_batch(make_run(*curves)).to_dict("records")
    names = ["online", "batch", "share", "gap", "forgetting", "hearing_once"]
    assert [limited[name] for name in names] == pytest.approx([0.4, 0.8, 0.5, 0.4, 0.2, 0.2])
    assert [unlimited[name] for name in names] == pytest.approx([0.6, 0.8, 0.75, 0.2, 0, 0.2])
    assert analysis.finding(make_run(*curves))[1].endswith(
        "0.200 from forgetting and 0.200 from hearing once (95% interval over children, -1.000 to 1.000)."
    )


def test_the_gap_is_split_only_between_conditions_that_differ_in_budget_alone(make_run):
    limited, unlimited = (
        {"condition": "budget=100, shuffle=true"},
        {"condition": "budget=none, shuffle=false"},
    )
    run = make_run(
        build_curve(0.3, **limited),
        build_twin_curve(0.6, **limited),
        build_curve(0.5, budget=None, **unlimited),
        build_twin_curve(0.6, **unlimited),
    )
    assert analysis.against_batch(run)["forgetting"].isna().tolist() == [True, False]


def test_less_perplexity_is_better(make_run):
    untagged = {"metric": "perplexity", "tags": ""}
    run = make_run({"values": [400, 105, 100], **untagged}, build_twin_curve(95, **untagged))
    row = get_only_row(analysis.against_batch(run))
    assert (row["metric"], row["share"], row["gap"]) == ("perplexity", 0.95, 5)


@pytest.mark.parametrize(
    "difference", [{"tags": "seven"}, {"categories": 12}, {"seed": 1}, {"tokens": (1, 2, 3)}]
)
def test_incomparable_scores_are_not_paired(make_run, difference):
    run = make_run(build_curve(0.5), build_twin_curve(0.6, **difference))
    assert isnan(get_only_row(analysis.against_batch(run))["share"])
    assert analysis.paired_with_batch(run).empty
    with pytest.raises(LearnersimError, match="cannot be paired"):
        analysis.paired_differences(run, "hmm", "batch-hmm")


def test_both_means_are_over_the_children_that_have_a_twin(make_run):
    row = get_only_row(
        analysis.against_batch(
            make_run(build_curve(0.5), build_twin_curve(0.5), build_curve(0.1, child="Bob"))
        )
    )
    assert (row["online"], row["share"], row["children"]) == (0.5, 1, 1)


def test_the_finding_says_when_a_mean_leaves_out_a_seed(make_run):
    curves = [build_curve(0.5, seed=seed, metric="coverage") for seed in (0, 1)]
    assert analysis.finding(make_run(build_curve(0.5), *curves))[-1].endswith("undefined: V-measure for hmm.")
    assert "undefined" not in " ".join(
        analysis.finding(make_run(build_curve(0.5), build_curve(0.5, seed=1), *curves))
    )


def test_the_finding_gives_coverage_wherever_it_gives_pairwise_accuracy(make_run):
    scores = {"v_measure": 0.1, "token_accuracy": 0.9, "coverage": 0.05}
    curves = [
        build_curve(value, model="frames", metric=metric, condition=f"shuffle={shuffle}")
        for shuffle in ("false", "true")
        for metric, value in scores.items()
    ]
    assert "For frames, coverage was 0.050 in each condition." in analysis.finding(make_run(*curves))


def test_area_is_the_mean_score_over_words_heard(make_run):
    row = get_only_row(analysis.area_under_curve(make_run({"values": [0.0, 0.4, 0.6]})))
    assert row["value"] == pytest.approx((900 * 0.2 + 9_000 * 0.5) / 9_900)


@pytest.mark.parametrize(("scores", "needed"), [((0.2, 0.46, 0.5), 200), ((0.5, 0.2, 0.5), inf)])
def test_memory_needed_is_the_smallest_budget_from_which_the_score_holds(make_run, scores, needed):
    curves = []
    for budget, value in zip((100, 200, None), scores, strict=True):
        condition = f"budget={budget}".lower()
        curves += [
            build_curve(value, condition=condition, budget=budget),
            build_twin_curve(0.5, condition=condition),
        ]
    assert get_only_row(analysis.memory_needed(make_run(*curves)))["needed"] == needed


def test_memory_used_is_each_childs_peak(make_run):
    traces = [
        {"metric": "traces", "values": [10, 90, 50]},
        {"metric": "traces", "child": "Bob", "values": [10, 20, 30]},
    ]
    assert get_only_row(analysis.memory_used(make_run(build_curve(0.5), *traces)))["traces"] == 60


def test_differences_are_paired_by_child(make_run):
    curves = [
        build_curve(level + scale * shift, child=child, condition=f"shuffle={value}")
        for value, scale in [("false", 0), ("true", 1)]
        for child, level, shift in [("Ann", 0.1, 0.04), ("Bob", 0.5, 0.05), ("Cal", 0.9, 0.06)]
    ]
    run = make_run(*curves)
    explicit = analysis.paired_differences(run, ("hmm", "shuffle=true"), ("hmm", "shuffle=false"))
    for row in get_only_row(analysis.condition_differences(run)), get_only_row(explicit):
        assert [row["value"], row["low"], row["high"]] == pytest.approx([0.05, 0.025, 0.075], abs=1e-3)
        assert row["children_higher"] == 3
    assert "a difference of 0.050 (95% interval over children, 0.025 to 0.075)" in analysis.finding(run)[1]


def test_conditions_scored_on_other_tokens_are_not_paired(make_run):
    curves = build_curve(0.4, condition="unit=word"), build_curve(0.6, condition="unit=morpheme")
    run = make_run(*curves, utterances={"unit=morpheme": "split"})
    assert analysis.condition_differences(run).empty
    assert "not all were scored on the same tokens" in analysis.finding(run)[1]


def test_shuffled_input_is_paired_with_ordered_input():
    settings = {"learners": ["frames"], "twins": False, "baselines": [], "checkpoints": 1}
    run = ls.simulate(ls.synthetic(3_000), vary={"shuffle": [False, True]}, **settings)
    assert set(analysis.condition_differences(run)["reference_condition"]) == {"shuffle=false"}
    # Its reference is drawn from the input, so it would differ even between the same categories.
    assert analysis.condition_differences(run, "perplexity").empty
    run = ls.simulate(ls.synthetic(3_000), vary={"budget": [100, 200]}, **settings)
    assert len(analysis.condition_differences(run, "perplexity")) == 1


def test_runs_of_other_children_or_seeds_are_pooled_and_a_repeat_counts_once(make_run):
    runs = [
        make_run(build_curve(0.2), seed=0),
        make_run(build_curve(0.4, seed=1), seed=1),
        make_run(build_curve(0.7, child="Bob")),
    ]
    row = get_only_row(analysis.final_scores([*runs, runs[0]]))
    assert (row["value"], row["children"], row["seeds"]) == (pytest.approx(0.5), 2, 2)


def test_runs_that_only_share_a_childs_name_are_kept_apart(make_run):
    runs = [make_run(build_curve(0.2)), make_run(build_curve(0.4), utterances={"": "other recordings"})]
    table = analysis.final_scores(runs)
    assert dict(zip(table["condition"], table["value"], strict=True)) == {"run=1": 0.2, "run=2": 0.4}
    assert analysis.condition_differences(runs).empty


def test_runs_with_other_settings_are_kept_apart(make_run):
    runs = [make_run(build_curve(0.2), shuffle=True), make_run(build_curve(0.4, child="Bob"), shuffle=False)]
    assert analysis.final_scores(runs)["children"].tolist() == [1, 1]


def test_two_runs_that_differ_in_budget_split_the_gap(make_run):
    limited = make_run(build_curve(0.3), build_twin_curve(0.6), budget=100)
    unlimited = make_run(build_curve(0.5, budget=None), build_twin_curve(0.6), budget=None)
    row = analysis.against_batch([limited, unlimited]).iloc[0]
    assert (row["condition"], row["forgetting"]) == ("budget=100", pytest.approx(0.2))


def test_each_learner_has_its_primary_metrics(make_run):
    unnamed_measures = [("v_measure", ""), ("token_accuracy", ""), ("coverage", ""), ("perplexity", "")]

    def list_named_measures(*tags):
        return [
            *unnamed_measures,
            ("accuracy", ""),
            *((metric, tag) for tag in tags for metric in ("precision", "recall")),
        ]

    measures = {
        "frames": unnamed_measures,
        "hmm": unnamed_measures,
        "bootstrap": list_named_measures("a", "b", "c"),
        "semantic": list_named_measures("noun", "verb"),
    }
    curves = [
        build_curve(0.5, model=model, metric=metric, category=category)
        for model, pairs in measures.items()
        for metric, category in pairs
    ]
    assert analysis.summary(make_run(*curves))[["model", "measure"]].to_numpy().tolist() == [
        ["frames", "Pairwise accuracy"],
        ["frames", "Coverage"],
        ["hmm", "V-measure"],
        ["bootstrap", "Accuracy"],
        *(["semantic", f"{metric}, {tag}"] for tag in ("noun", "verb") for metric in ("Precision", "Recall")),
    ]


@pytest.mark.parametrize(
    "grid", [{}, {"tokens": (10, 300, 10_000), "ages": (10, 15, 24), "values": [0.59, 0.1, 0.57]}]
)
def test_the_finding_states_the_numbers_on_any_checkpoint_grid(make_run, grid):
    run = make_run({"values": [0.1, 0.55, 0.57]} | grid, grid | build_twin_curve(0.6))
    assert analysis.finding(run) == [
        "The input was 10,000 words of speech for Ann, ending at age 2;0.",
        "hmm ended with V-measure 0.570, against 0.600 for batch-hmm: 95% of the batch score.",
    ]


@pytest.mark.parametrize(
    ("advantages", "expected"),
    [([0.1, 0.11, 0.12], "hmm scored better than other"), ([0.2, -0.1, 0.1], "do not establish")],
)
def test_a_model_is_called_best_only_if_the_paired_interval_supports_it(make_run, advantages, expected):
    curves = [
        build_curve(0.5 + advantage * (model == "hmm"), model=model, child=str(child))
        for child, advantage in enumerate(advantages)
        for model in ("other", "hmm")
    ]
    assert expected in analysis.finding(make_run(*curves))[1]


def test_a_score_that_a_control_matches_is_reported_as_no_result(make_run):
    run = make_run(build_curve(0.5, scrambled=0.1, untrained=0.5))
    assert analysis.finding(run)[-1].startswith("No result")
    assert "No result" not in " ".join(analysis.finding(make_run(build_curve(0.5, scrambled=0.1))))


def test_precision_and_recall_are_judged_by_their_f1(make_run):
    scores = {"precision": (0.8, 1.0), "recall": (0.6, 0.03), "f1": (0.69, 0.06)}
    curves = [
        build_curve(value, metric=metric, category="noun", untrained=control)
        for metric, (value, control) in scores.items()
    ]
    run = make_run(build_curve(0.5, metric="accuracy"), *curves)
    assert analysis.compare_with_controls(run)["verdict"].tolist() == ["see F1", "see F1", "untested"]
    assert analysis.list_summary_notes(run) == []
    assert analysis.summary(run)["untrained"].tolist() == pytest.approx([1.0, 0.03])
