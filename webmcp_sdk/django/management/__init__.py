"""`manage.py webmcp`."""
