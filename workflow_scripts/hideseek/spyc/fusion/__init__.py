"""Combining the table's probabilities with the evidence in each mission's picture."""
