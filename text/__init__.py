"""Reading and editing text. Nothing here needs a model, or torch."""
