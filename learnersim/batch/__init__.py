"""Batch models, one module each, in packages by family."""
