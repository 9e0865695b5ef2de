"""The style-transfer pipeline: from a user's text to sentences, and back to edits."""
