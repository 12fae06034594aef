"""Reads the usage store: database -> report -> page or terminal."""
