"""The HTTP surface: request schemas, replies, errors and routes."""
