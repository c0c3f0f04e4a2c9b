"""Searching a picture: proposers give boxes, and a policy chooses those that are classified."""
