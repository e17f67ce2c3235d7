"""Turns a model's name into weights on a device and a tokenizer."""
