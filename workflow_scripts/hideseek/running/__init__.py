"""Runs the workflow safely, with logs, locks and last messages. Nothing here affects a result."""
