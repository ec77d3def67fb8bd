"""The parts of a workbook, changed as text.

Libraries that load and save a workbook drop what they do not model, such as charts. Here a part
that the write does not concern is never parsed.
"""
