"""Declare, publish, call and observe: every decision, and no I/O."""
