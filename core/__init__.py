"""What every model shares: base classes, requests and candidates, checkpoints and int8."""
