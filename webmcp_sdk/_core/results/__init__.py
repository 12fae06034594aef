"""From an endpoint's response to the result that the agent gets."""
