"""A flow and its variable values, as steps that the engine can run."""
