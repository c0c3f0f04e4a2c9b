"""Running the workflow safely: logs, locks, last messages. Nothing here affects a result."""
