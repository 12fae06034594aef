"""The school's tools and tasks."""
