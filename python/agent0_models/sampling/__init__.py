"""Continuous batching: token ids in, completions out. Knows nothing of HTTP."""
