"""Writes the usage store, behind a queue: recorder -> writer -> journeys -> tallies."""
