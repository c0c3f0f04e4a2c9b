"""Creatures of the Static: classifies damaged shapes from a few images, with no pretrained model.

`index` finds the data, `features` describes the test images in cached shards, a recipe (`best` or
`editorial`) is fitted, and `predictions` turns its probabilities into the result tables.
"""
