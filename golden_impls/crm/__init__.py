"""The CRM's tools and tasks."""
