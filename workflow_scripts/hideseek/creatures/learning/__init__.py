"""Kernel classifiers, for drawings that vary, as in handwriting.

`augmentation` makes copies of the training images that look like the test images. `model` inpaints
their `damage`, computes `descriptors`, and pools several ridge regressions from `kernels`.
"""
