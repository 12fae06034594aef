"""`{% load webmcp %}`."""
