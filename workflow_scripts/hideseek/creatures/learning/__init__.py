"""Kernel classifiers trained on augmented copies, for drawings that do not recur."""
