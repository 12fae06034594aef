"""The sites of one run of the demo."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.loopback import HOST
from webmcp_sdk.golden_impls import SITES, DemoSite, build

SUMMARIES = {
    "store": "Search a catalog, fill a cart and check out as a guest.",
    "events": "Read a programme, register for a ticket, or see the sales as its organizer.",
    "appointments": "Find a free slot, then book, move or cancel it.",
    "courses": "Browse courses, sign in and enrol.",
    "crm": "Look up clients, write invoices and record payments.",
    "directory": "Search a list of bookmarks by word or category.",
    "blog": "Ask about posts and their authors.",
    "discussions": "Read and write team discussions, behind a login.",
}


@dataclass(frozen=True)
class ServedSite:
    name: str
    port: int
    site: DemoSite

    @property
    def summary(self) -> str:
        return SUMMARIES.get(self.name, "")

    @property
    def accounts(self) -> list[tuple[str, str]]:
        """The logins and passwords that the site's tasks give to agents."""
        return list(dict.fromkeys(_accounts_in(self.site.facts)))

    def origin(self, host: str = HOST) -> str:
        return f"http://{host}:{self.port}"


def site_ports(names: Sequence[str], hub_port: int) -> dict[str, int]:
    """Returns the port of each chosen site. A site keeps its port whichever others run."""
    for name in names:
        if name not in SITES:
            raise CannotRun(f"There is no site {name!r}. Choose from: {', '.join(SITES)}.")
    return {name: port for port, name in enumerate(SITES, hub_port + 1) if name in names or not names}


def build_site(name: str, port: int, directory: Path, *, seed: int, scale: int, tools: bool) -> ServedSite:
    options: dict[str, Any] = {"usage": True, "report_missing": True, "service_name": name}
    options["error_text"] = True  # the demo's data is fictional
    return ServedSite(name, port, build(name, directory, seed=seed, scale=scale, tools=tools, **options))


def _accounts_in(facts: object) -> Iterator[tuple[str, str]]:
    if isinstance(facts, dict):
        login = facts.get("login") or facts.get("username") or facts.get("email")
        if login and "password" in facts:
            yield login, facts["password"]
        for value in facts.values():
            yield from _accounts_in(value)
