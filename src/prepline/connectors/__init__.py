"""One module for each format or database: read, stage, commit."""
