"""Each stated limit, tried just below and far above. docs/reliability.md describes it."""
