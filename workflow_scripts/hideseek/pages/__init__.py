"""Makes the reports and the review pages."""
