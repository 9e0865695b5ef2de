"""Model cards, the code that travels with a model, and uploads."""
