"""Supports the Snakefile: reruns, locks, logs and error messages. Nothing here affects a result."""
