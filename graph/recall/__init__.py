"""Answers a question in plain language with the nodes that bear on it."""
