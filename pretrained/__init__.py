"""The bundled checkpoints, one folder each."""
