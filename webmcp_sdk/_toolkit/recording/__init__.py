"""`webmcp record`: drafts tools from a recording of the jobs that an owner did in a browser."""
