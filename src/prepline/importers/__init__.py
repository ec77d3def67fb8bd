"""Other tools' definitions, turned into flows."""
