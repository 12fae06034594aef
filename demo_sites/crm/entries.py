"""What can be entered in the books. In a set of changes, a field that is None stays as it is."""

import datetime
from decimal import ROUND_HALF_UP, Decimal
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from webmcp_sdk.demo_sites.kit import Email, Text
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


def _remark(value: str) -> str:
    if len(value) > 200:
        raise ValueError("must have at most 200 characters")
    return value.strip()


Price = Annotated[float, AfterValidator(_figure)]
Positive = Annotated[float, AfterValidator(_positive), AfterValidator(_figure)]
Percent = Annotated[float, AfterValidator(_percent)]
Remark = Annotated[str, AfterValidator(_remark)]
PaymentStatus = Literal["unpaid", "partially paid", "paid"]
Period = Literal["week", "month", "year"]


def times(first: float, second: float) -> int:
    """The product in whole cents, rounded as on paper: a half goes up."""
    return int((Decimal(str(first)) * Decimal(str(second))).to_integral_value(ROUND_HALF_UP))


def cents(amount: float) -> int:
    return times(amount, 100)


class Client(BaseModel):
    name: Text
    email: Email
    phone: Remark = ""
    address: Remark = ""
    country: Remark = ""


class ClientChanges(BaseModel):
    name: Text | None = None
    email: Email | None = None
    phone: Remark | None = None
    address: Remark | None = None
    country: Remark | None = None


class Item(BaseModel):
    name: Text
    quantity: Positive
    price: Price = Field(description="Per unit")


class Invoice(BaseModel):
    client: str = Field(description="An existing client's name")
    items: list[Item]
    status: Status = "draft"
    issued: datetime.date | None = Field(None, description="Default: today")
    due: datetime.date | None = Field(None, description="Default: 30 days later")
    tax_rate: Percent = Field(0, description="Percent")
    notes: Remark = ""


class InvoiceChanges(BaseModel):
    client: str | None = None
    items: list[Item] | None = Field(None, description="Replaces all items")
    status: Status | None = None
    issued: datetime.date | None = None
    due: datetime.date | None = None
    tax_rate: Percent | None = Field(None, description="Percent")
    notes: Remark | None = None


class Payment(BaseModel):
    amount: Positive
    reference: Remark = ""
    date: datetime.date | None = Field(None, description="Default: today")
