"""Runs: compute and stage everything, then commit."""
