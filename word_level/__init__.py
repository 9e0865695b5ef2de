"""What the two models that edit whole words share: a vocabulary, a guide and word edits."""
