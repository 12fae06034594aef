"""The time, as a site sees it."""

from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass
class Clock:
    """Real time, unless `fixed` is set. A time without a zone is taken as UTC."""

    fixed: datetime | None = None

    def now(self) -> datetime:
        moment = self.fixed or datetime.now(UTC)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
