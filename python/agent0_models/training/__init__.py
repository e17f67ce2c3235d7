"""The trainer: a checkpoint and a batch in, a new checkpoint out. Knows nothing of Agent0."""
