"""Keyword search: terms, the index they are stored in, queries and snippets."""
