"""The booking site's tools and tasks."""
