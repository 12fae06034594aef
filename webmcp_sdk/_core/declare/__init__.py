"""Builds tool definitions from options, types and docstrings."""
