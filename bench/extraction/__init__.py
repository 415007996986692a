"""How well extraction selects and compares, on labelled sets and on real transcripts."""
