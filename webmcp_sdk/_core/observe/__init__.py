"""Records each call as a span, a log event and a histogram point."""
