"""The directory's tools and tasks."""
