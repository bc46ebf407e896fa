"""Measurements of `configure` and the scheduler plugin. docs/benchmarks.md has the method."""
