"""Template matching, for drawings that recur. Occluded pixels are treated as missing.

`palette` and `evidence` turn an image into per-pixel log odds of shape. `matcher` fits `prototypes`
to those in any of their `poses`, and `model` turns the matches into class probabilities.

A *reading* is one hypothesis about which of an image's colours is the shape's.
"""
