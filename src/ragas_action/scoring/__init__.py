"""Scores rows: looks each score up, and has a backend compute only what is missing."""
