"""Expressions, conditions and variables, as sqlglot trees."""
