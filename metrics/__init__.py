"""Scores for style transfer: `scorer.Scorer` for whole tables, `modules` for `evaluate`."""
