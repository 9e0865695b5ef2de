"""The Replacing Language Model (Cheng and Li, 2022)."""
