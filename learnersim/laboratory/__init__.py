"""Familiarisation and test experiments, with learners as the participants."""

lazy from learnersim.laboratory.design import list_designs, load_design
lazy from learnersim.laboratory.effects import summarize_experiments
lazy from learnersim.laboratory.runner import run_experiment

__all__ = ["list_designs", "load_design", "run_experiment", "summarize_experiments"]
