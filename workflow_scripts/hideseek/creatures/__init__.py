"""Creatures of the Static: classifies damaged shapes from a few images, with no pretrained model.

`index` finds the data, `images` reads it, and `features` describes the test images in cached
shards. One of the `recipes` is then fitted: `editorial`, or `best`, which chooses between the
models of `matching` and `learning`. `predictions` turns its probabilities into the result tables,
`sheet` draws examples, and `score` and `comparison` measure accuracy. `estimator` is the Python
interface.
"""
