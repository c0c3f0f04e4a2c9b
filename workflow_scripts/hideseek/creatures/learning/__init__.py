"""A classifier that learns from changed copies, for drawings that are never twice the same."""
