"""What every model shares: words, edits, the guide, base classes and checkpoints."""
