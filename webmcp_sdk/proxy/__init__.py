"""`webmcp proxy`: tools for a site in any language, from a file. It has no Python API."""
