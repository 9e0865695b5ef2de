"""Reading users' files, and writing results back into them."""
