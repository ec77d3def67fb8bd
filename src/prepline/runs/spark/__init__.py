"""Runs on Spark. DuckDB builds and types the plan, and the cluster computes its rows."""
