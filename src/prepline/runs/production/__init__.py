"""Unattended runs: published versions, schedules, the queue and its history."""
