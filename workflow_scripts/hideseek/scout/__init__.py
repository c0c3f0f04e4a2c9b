"""The scout: a small detector, trained on pseudo-labels from the pretrained models.

`teaching` trains it in rounds. In each, `labelling` takes pseudo-labels from the classifier's
scores, which `calibration` normalises, and `examples` makes training windows from them. `head` is
the network, and `detector` runs it on an image pyramid.
"""
