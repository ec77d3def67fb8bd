"""Reading files: one module for each format, and what they share."""
