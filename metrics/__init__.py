"""Scores for style transfer, as `evaluate` modules."""
