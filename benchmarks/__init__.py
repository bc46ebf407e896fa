"""Measurements of the scheduler plugin. docs/benchmarks.md has the method."""
