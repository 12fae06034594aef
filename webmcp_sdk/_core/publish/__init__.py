"""Publish: the catalog, the script, and its tag in every page."""
