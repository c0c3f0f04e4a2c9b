"""Searching a picture: proposers suggest boxes, and a classifier embeds and scores them."""
