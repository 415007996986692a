"""Plugs coding agents into OceanDB: their settings files, their hooks, and their tokens."""
