"""The scout: a small student detector, distilled from pseudo-labels with hard-negative mining."""
