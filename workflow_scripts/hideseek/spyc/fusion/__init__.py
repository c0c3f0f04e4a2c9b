"""Combining the table model's probabilities with the boxes found in each mission's picture.

`model` learns how to score a box, `posterior` applies Bayes' rule, `cascade` runs the slow models
where they could change an answer, and `decision` gives the answers.
"""
