"""Handles a tool's request: checks it, runs a write only once, and makes a result of the response."""
