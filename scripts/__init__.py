"""The commands. Each imports torch and the models only in `run`, so that `--help` is quick."""
