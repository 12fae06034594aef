"""The blog's tools and tasks."""
