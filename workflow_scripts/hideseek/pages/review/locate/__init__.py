"""Makes the review page for the sightings of `locate`."""
