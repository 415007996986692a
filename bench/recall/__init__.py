"""The recall benchmarks. docs/recall.md describes them."""
