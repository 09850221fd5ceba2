"""Simulate a child learning word categories from transcribed speech, under a memory budget."""

# Public names load on first use, so that the command line starts without numba or pandas.
lazy import learnersim.analysis as analysis
lazy from learnersim.api import simulate
lazy from learnersim.calibration.figure import plot_calibration
lazy from learnersim.calibration.run import calibrate_parameters
lazy from learnersim.config.loader import load_scenario
lazy from learnersim.config.scenario import create_scenario as scenario
lazy from learnersim.core.errors import LearnersimError
lazy from learnersim.core.languages import load_language_pack
lazy from learnersim.core.specs import MetricSpec, ProbeSpec
lazy from learnersim.core.utterance import Utterance
lazy from learnersim.corpus import Corpus
lazy from learnersim.corpus import generate_corpus as synthetic
lazy from learnersim.corpus import read_corpus as read
lazy from learnersim.corpus.pooling import pool_children
lazy from learnersim.evaluate.conformance import check_learner as check
lazy from learnersim.evaluate.context import EvaluationContext
lazy from learnersim.evaluate.probes.minimal_pairs import score_minimal_pairs
lazy from learnersim.evaluate.probes.ordering import score_word_order
lazy from learnersim.evaluate.progressive import validate_progressively
lazy from learnersim.evaluate.score import score_model as score
lazy from learnersim.experiment.explanation import explain_word
lazy from learnersim.experiment.run import load_run
lazy from learnersim.laboratory.runner import run_experiment
lazy from learnersim.plugins.factory import create_model as model
lazy from learnersim.simulation.agent import Agent

__all__ = [
    "Agent",
    "Corpus",
    "EvaluationContext",
    "LearnersimError",
    "MetricSpec",
    "ProbeSpec",
    "Utterance",
    "analysis",
    "calibrate_parameters",
    "check",
    "explain_word",
    "load_language_pack",
    "load_run",
    "load_scenario",
    "model",
    "plot_calibration",
    "pool_children",
    "read",
    "run_experiment",
    "scenario",
    "score",
    "score_minimal_pairs",
    "score_word_order",
    "simulate",
    "synthetic",
    "validate_progressively",
]
