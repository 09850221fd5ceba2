"""The pipeline from a scenario to a run: planning, task execution and results."""
