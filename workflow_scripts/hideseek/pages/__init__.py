"""What the reports and the review page share."""
