"""The events site's tools and tasks."""
