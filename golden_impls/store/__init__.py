"""The store's tools and tasks."""
