"""Passages as vectors: the models that make them, the job that stores them, and their search."""
