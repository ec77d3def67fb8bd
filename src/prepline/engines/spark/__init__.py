"""Spark: queries that DuckDB has bound, said again in Spark's SQL, and a session to run them."""
