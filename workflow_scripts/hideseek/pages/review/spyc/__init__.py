"""Makes the review page for Spy-C's answers."""
