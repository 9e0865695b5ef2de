"""One recipe for each model: its settings, its examples and its stages."""
