"""Measurements of the collection. docs/development/benchmarks.md has the method."""
