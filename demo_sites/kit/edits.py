"""Changing some fields of a record."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from webmcp_sdk.demo_sites.kit.database import Row
from webmcp_sdk.demo_sites.kit.refusal import Refused
from webmcp_sdk.demo_sites.kit.wording import advice

Model = TypeVar("Model", bound=BaseModel)


def edited(model: type[Model], record: Row, changes: BaseModel) -> Model:
    """The record with every change that is not None, checked as a whole."""
    fields = record | changes.model_dump(exclude_none=True)
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = "".join(f"{part}: " for part in problem["loc"])
        raise Refused(f"{field}{advice(problem)}.") from None
