"""Decides what a secret is, and masks it. Start with `scrubber.py`."""
