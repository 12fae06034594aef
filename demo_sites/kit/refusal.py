"""How a business rule says no."""

from fastapi import HTTPException


class Refused(HTTPException):
    """Pages show the message to the person; endpoints under /api answer with it and the 4xx status."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(status, message)
