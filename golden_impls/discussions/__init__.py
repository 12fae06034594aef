"""The discussion app's tools and tasks."""
