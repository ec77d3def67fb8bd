"""Tests that are pinned from previews, and run on rows of their own."""
