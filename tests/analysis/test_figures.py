import warnings

import matplotlib
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from learnersim import LearnersimError, analysis
from learnersim.core.registry import list_model_specs


def collect_texts(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def test_curves_are_drawn_on_the_given_axes_with_ages_as_years_and_months(make_run):
    ax, settings = Figure().subplots(), dict(matplotlib.rcParams)
    figure = analysis.plot_curves(make_run({"values": [0.1, 0.2, 0.3]}).trajectory, x="age_months", ax=ax)
    assert figure is ax.figure
    assert ax.lines[0].get_xydata().tolist() == [[12, 0.1], [18, 0.2], [24, 0.3]]
    assert {"1;0", "1;6", "2;0"} <= {label.get_text() for label in ax.get_xticklabels()}
    assert "Synthetic speech" not in collect_texts(figure)
    assert dict(matplotlib.rcParams) == settings


def test_synthetic_speech_is_marked(run):
    assert "Synthetic speech" in collect_texts(analysis.plot_curves(run.trajectory))
    assert "Synthetic speech" in collect_texts(analysis.plot_confusion(analysis.confusion(run, "frames")))


def test_budgets_lie_in_order_with_unlimited_last(make_run):
    scores = {"none": 0.9, "5000": 0.6, "500": 0.3}
    run = make_run(
        *({"condition": f"budget={budget}", "values": [0, 0, value]} for budget, value in scores.items())
    )
    figure = analysis.plot_setting(analysis.score_by_setting(run, "budget"))
    assert figure.axes[0].lines[0].get_ydata().tolist() == [0.3, 0.6, 0.9]
    assert {"500", "5k", "∞"} <= collect_texts(figure)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "vmeasure"}, "Did you mean 'v_measure'"),
        ({"x": "age_months"}, "no ages"),
        ({"tags": "upos"}, "Unknown tag scheme"),
    ],
)
def test_invalid_options_are_explained(make_run, options, message):
    curve = {"values": [0.1, 0.2, 0.3], "ages": [None] * 3}
    run = make_run(curve, curve | {"model": "bootstrap", "tags": "seven"})
    with pytest.raises(LearnersimError, match=message):
        analysis.plot_curves(run.trajectory, **options)


def test_scores_on_other_tags_do_not_share_an_axis(make_run):
    run = make_run({"values": [0.1] * 3}, {"values": [0.9] * 3, "model": "bootstrap", "tags": "seven"})
    (ax,) = analysis.plot_curves(run.trajectory, tags="seven").axes
    assert [line.get_ydata()[0] for line in ax.lines] == [0.9]
    assert "seven" in ax.get_ylabel()


def test_labels_are_never_formulas_and_never_hidden(make_run, tmp_path):
    run = make_run(*({"model": name, "values": [0.1, 0.2, 0.3]} for name in ("$\\nosuch{$", "_mine")))
    figure = analysis.plot_curves(run.trajectory)
    analysis.save_figure(figure, tmp_path / "v1.2")  # a broken formula would raise here
    assert len(figure.axes[0].get_legend().get_texts()) == 2
    assert (tmp_path / "v1.2.png").read_bytes().startswith(b"\x89PNG")
    assert b"/Type3" not in (tmp_path / "v1.2.pdf").read_bytes()


def test_chinese_words_are_not_empty_boxes(make_run, tmp_path):
    font_files = (file for file in font_manager.findSystemFonts() if "emoji" not in file.lower())
    if not any(FT2Font(file).get_char_index(ord("猫")) for file in font_files):
        pytest.skip("no Chinese font is installed")
    figure = analysis.plot_curves(make_run({"model": "小猫", "values": [0.1, 0.2, 0.3]}).trajectory)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        analysis.save_figure(figure, tmp_path / "curves")


def test_the_mean_is_drawn_to_the_longest_child_with_the_child_counts(make_run):
    run = make_run(
        {"values": [0.2] * 3}, {"values": [0.8] * 3, "child": "Bob", "tokens": (100, 1_000, 500_000)}
    )
    figure = analysis.plot_curves(run.trajectory)
    assert figure.axes[0].lines[0].get_xydata()[-1].tolist() == [500_000, 0.5]
    assert {"n=2", "n=1"} <= collect_texts(figure)


def test_only_a_twin_and_its_learner_share_a_color(make_run):
    plugins = [f"plugin{index}" for index in range(30)]
    built_in = [name for name, spec in list_model_specs().items() if spec.kind == "online"]
    run = make_run(*({"model": name, "values": [0.1] * 3} for name in [*plugins, *built_in, "batch-hmm"]))
    for name in plugins[:2]:
        run.manifest["models"][""][name]["color"] = list_model_specs()["hmm"].color
    for table in (run.trajectory, analysis.load(run).trajectory):
        legend = analysis.plot_curves(table).axes[0].get_legend()
        colors = {
            text.get_text(): line.get_color()
            for text, line in zip(legend.get_texts(), legend.get_lines(), strict=True)
        }
        assert colors.pop("batch-hmm") == colors["hmm"] == list_model_specs()["hmm"].color
        assert len(set(colors.values())) == len(plugins) + len(built_in)


def test_each_language_has_a_panel_in_one_figure(make_run):
    run = make_run({"values": [0.2] * 3}, {"values": [0.8] * 3, "child": "Bob", "language": "fra"})
    axes = analysis.plot_development(analysis.load(run).headlines).axes
    assert {ax.get_title("left"): ax.lines[0].get_ydata()[0] for ax in axes} == {
        "eng: hmm": 0.2,
        "fra: hmm": 0.8,
    }
    assert {"eng", "fra"} <= collect_texts(analysis.plot_curves(run.trajectory))


def test_a_probe_is_drawn_with_its_controls_and_its_gain(make_run):
    table = make_run(
        {"values": [0.5] * 3, "metric": "nonce_preference", "scrambled": 0.1, "untrained": 0.25}
    ).trajectory
    score_ax, gain_ax = analysis.plot_probes(table.assign(probe="nonce")).axes
    assert [line.get_ydata()[0] for line in score_ax.lines[:3]] == [0.5, 0.1, 0.25]
    assert gain_ax.lines[0].get_ydata()[0] == 0.25
