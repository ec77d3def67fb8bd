"""A flow as a SQL script that runs without Prepline."""
