"""Runs on Spark. The plan is built and typed by DuckDB, and its rows are computed in the cluster."""
