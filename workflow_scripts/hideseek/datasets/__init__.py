"""Reads data sets: infers each file's and column's role, and parses the values."""
