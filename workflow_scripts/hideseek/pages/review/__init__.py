"""Makes the page on which answers are checked by eye, and reads the verdicts that come back.

The viewer, the undo history and the storage in `parts/` know nothing of Spy-C.
"""
