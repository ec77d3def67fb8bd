"""Previews: scan modes, fidelity, checkpoints and profiles."""
