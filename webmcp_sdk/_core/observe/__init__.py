"""Observe: one span, one event and one histogram point for each call."""
