"""Benchmarks of Prepline against its stated targets. See README.md in this folder."""
