"""Models that predict a mission's agent from its row of the table.

`geometry` derives features from the `shapes` in pairs of columns. `model` combines three learners
on them: `cells`, `mixture` and `boosting`. `editorial` is the published model, `comparison`
cross-validates them all, and `estimator` is the Python interface.
"""
