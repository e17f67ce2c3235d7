"""The model service of agent0-harness: batched sampling behind a subset of vLLM's API."""
