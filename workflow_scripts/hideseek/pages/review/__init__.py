"""Checking Spy-C's answers by eye: the page, and the verdicts that come back from it."""
