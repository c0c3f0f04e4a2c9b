"""Matches damaged shapes against prototypes in any pose, as templates."""
