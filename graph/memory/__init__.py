"""Belief: memories, the claims behind them, and taking either back."""
