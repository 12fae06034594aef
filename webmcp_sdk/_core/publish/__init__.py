"""Serves the catalog and the script, and adds the script's tag to every page."""
