"""`webmcp demo`: the demo sites, and a hub that shows them off."""
