"""Scores of detected events against reference events."""
