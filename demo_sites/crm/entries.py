"""What can be entered in the books. In a set of changes, a field that is None stays as it is."""

import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, Field, GetPydanticSchema

from webmcp_sdk.demo_sites.kit import Email, OptionalText, Text
from webmcp_sdk.seeds.crm import Status

MAX_ITEMS = 12


def _figure(value: float) -> float:
    if not 0 <= value <= 10_000_000 or round(value, 2) != value:
        raise ValueError("must be from 0 to 10,000,000, with at most two decimals")
    return value


def _positive(value: float) -> float:
    if not value > 0:
        raise ValueError("must be more than 0")
    return value


def _percent(value: float) -> float:
    if not 0 <= value <= 100:
        raise ValueError("must be a percentage from 0 to 100")
    return value


Price = Annotated[float, AfterValidator(_figure)]
Positive = Annotated[float, AfterValidator(_positive), AfterValidator(_figure)]
Percent = Annotated[float, AfterValidator(_percent)]
PaymentStatus = Literal["unpaid", "partially paid", "paid", "void"]
Period = Literal["week", "month", "year"]

T = TypeVar("T")
# Null says no more here than leaving a field out, so the schema does not mention it.
Omittable = Annotated[
    T | None,
    GetPydanticSchema(get_pydantic_json_schema=lambda nullable, describe: describe(nullable["schema"])),
]


def times(first: float, second: float) -> int:
    """The product in whole cents, rounded as on paper: a half goes up."""
    return int((Decimal(str(first)) * Decimal(str(second))).to_integral_value(ROUND_HALF_UP))


def cents(amount: float) -> int:
    return times(amount, 100)


class Client(BaseModel):
    name: Text
    email: Email
    phone: OptionalText = ""
    address: OptionalText = ""
    country: OptionalText = ""


class ClientChanges(BaseModel):
    name: Omittable[Text] = None
    email: Omittable[Email] = None
    phone: Omittable[OptionalText] = None
    address: Omittable[OptionalText] = None
    country: Omittable[OptionalText] = None


class Item(BaseModel):
    name: Text
    quantity: Positive
    price: Price = Field(description="Per unit, in the firm's currency")


class Invoice(BaseModel):
    client: str = Field(description="An existing client's name")
    items: list[Item]
    status: Status = "draft"
    issued: Omittable[datetime.date] = Field(None, description="Default: today")
    due: Omittable[datetime.date] = Field(None, description="Default: 30 days later")
    tax_rate: Percent = Field(0, description="Percent")
    notes: OptionalText = ""


class InvoiceChanges(BaseModel):
    client: Omittable[str] = None
    items: Omittable[list[Item]] = Field(None, description="Replaces all items")
    status: Omittable[Status] = None
    issued: Omittable[datetime.date] = None
    due: Omittable[datetime.date] = None
    tax_rate: Omittable[Percent] = Field(None, description="Percent")
    notes: Omittable[OptionalText] = None


class Payment(BaseModel):
    amount: Positive = Field(description="In the invoice's currency")
    reference: OptionalText = ""
    date: Omittable[datetime.date] = Field(None, description="Default: today")
