"""A stand-in for the script, in Python, behind `webmcp_sdk.testing`."""
