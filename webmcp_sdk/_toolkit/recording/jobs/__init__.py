"""Finds the jobs in a recording, and drafts the request of each."""
