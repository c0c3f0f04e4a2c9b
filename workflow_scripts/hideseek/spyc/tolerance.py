"""The official rule for a point, which the search and the scoring share."""

TOLERANCE = 100  # A point is right within this many pixels of the agent's centre, along each axis.
