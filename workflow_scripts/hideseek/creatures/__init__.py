"""Creatures of the Static: naming the shape in a damaged image, with no pretrained model."""
