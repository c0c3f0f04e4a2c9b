"""Creatures of the Static: naming the shape in a damaged image, with no pretrained model."""

import cv2

# The images are tiny and the jobs already share the cores, so OpenCV's own threads only cost time.
cv2.setNumThreads(1)
