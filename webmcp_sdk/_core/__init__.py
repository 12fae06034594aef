"""Declares and publishes tools, and handles and records their calls. It does no I/O."""
