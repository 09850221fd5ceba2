"""Scenarios: their schema, their files and the models that they configure."""
