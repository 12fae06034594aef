"""The ASGI driver."""
