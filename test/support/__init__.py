"""Helpers for the tests and the benchmarks of the live graph."""
