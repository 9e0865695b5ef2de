"""The back-inference auto-encoder."""
