"""Turns an endpoint's response into the result that the agent gets."""
