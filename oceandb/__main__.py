"""`python -m oceandb`, for agents' settings, which cannot count on PATH."""

from oceandb.cli import main

main()
