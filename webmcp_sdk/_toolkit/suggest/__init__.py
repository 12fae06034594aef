"""`webmcp suggest`: drafts tools from a running site, an OpenAPI file or a Python app."""
