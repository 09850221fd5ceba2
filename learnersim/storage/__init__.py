"""Atomic writes, CSV files and versioned archives."""
