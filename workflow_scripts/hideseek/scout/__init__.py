"""A small fast finder, taught on the user's own pictures by the detector and the classifier."""
