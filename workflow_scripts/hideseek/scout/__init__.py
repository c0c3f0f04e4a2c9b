"""The scout: a small detector, trained on pseudo-labels from the pretrained models.

`teaching` trains it and `detector` runs it.
"""
