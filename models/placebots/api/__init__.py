"""The public functions `solve`, `verify` and `check`, checkpoints, and `Result`."""
