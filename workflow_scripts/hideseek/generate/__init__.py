"""Generates seeded data with answers, for the demo, the tests and the benchmarks."""
