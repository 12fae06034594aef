"""Declare: from options, types and docstrings to tool definitions."""
