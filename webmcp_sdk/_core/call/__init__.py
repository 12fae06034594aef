"""Call: admit a tool's request, let it through once, and turn the response into a result."""
