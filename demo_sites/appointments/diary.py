"""When a provider is free: opening hours, notice and other appointments."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from webmcp_sdk.demo_sites.kit import Database, Refused
from webmcp_sdk.seeds.appointments import Hours


@dataclass(frozen=True)
class Diary:
    db: Database
    hours: Hours
    now: datetime  # on the studio's wall clock, like every time here

    @property
    def last_day(self) -> date:
        return self.now.date() + timedelta(days=self.hours.days_ahead)

    def days_from(self, first: date | None) -> list[date]:
        """The days that can be booked, from this one on."""
        first = max(first or date.min, self.now.date())
        if first > self.last_day:
            raise Refused(
                f"Bookings open {self.hours.days_ahead} days ahead. Choose a day up to {self.last_day}."
            )
        return [first + timedelta(days=offset) for offset in range((self.last_day - first).days + 1)]

    def free_times(self, provider_id: int, day: date, minutes: int, moving: str = "") -> list[str]:
        """The starts that leave room for so many minutes. The booking being moved is not in its own way."""
        hours = self.hours
        if f"{day:%A}" in hours.closed_on or not self.now.date() <= day <= self.last_day:
            return []
        busy = [(datetime.combine(day, hours.break_starts), datetime.combine(day, hours.break_ends))]
        for other in self.db.all(
            "SELECT time, minutes FROM bookings WHERE date = ? AND provider_id = ? AND reference != ?",
            str(day),
            provider_id,
            moving,
        ):
            begins = datetime.fromisoformat(f"{day} {other['time']}")
            busy.append((begins, begins + timedelta(minutes=other["minutes"])))

        soonest = self.now + timedelta(minutes=hours.notice_minutes)
        start, length, times = datetime.combine(day, hours.opens), timedelta(minutes=minutes), []
        while start + length <= datetime.combine(day, hours.closes):
            if start >= soonest and all(start + length <= begins or ends <= start for begins, ends in busy):
                times.append(f"{start:%H:%M}")
            start += timedelta(minutes=hours.grid_minutes)
        return times


def read_time(text: str) -> str:
    """HH:MM, from that or from the likes of 9:30, 09:30:00 and 3 pm."""
    if found := re.fullmatch(
        r"([01]?[0-9]|2[0-3])(?::([0-5][0-9])(?::00)?)? ?([ap]m)?", text.strip().lower()
    ):
        hour, minute, half = int(found[1]), found[2] or "00", found[3]
        if not half:
            return f"{hour:02}:{minute}"
        if 1 <= hour <= 12:
            return f"{hour % 12 + 12 * (half == 'pm'):02}:{minute}"
    raise Refused(f"'{text[:40]}' is not a time of day. Write it as HH:MM, such as 15:30.")
