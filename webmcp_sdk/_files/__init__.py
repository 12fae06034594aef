"""Readers for the files that people write by hand. Adapters, seeds and the toolkit share them."""
