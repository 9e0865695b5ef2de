"""The rewriter: a pretrained encoder-decoder that learns styles from pairs."""
