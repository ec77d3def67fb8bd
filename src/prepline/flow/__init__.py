"""The flow document: nodes, variables, loading, saving and edits."""
