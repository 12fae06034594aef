"""`webmcp call`: one call from the terminal, in the real browser."""
