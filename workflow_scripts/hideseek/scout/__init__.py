"""A small fast finder, taught on the user's own pictures by the detector and the classifier."""

MIN_FOR_A_TEST = 40  # Fewer scenes cannot both teach the scout and test it.
