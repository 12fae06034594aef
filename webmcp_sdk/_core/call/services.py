"""What all of a site's calls share."""

from dataclasses import dataclass, field

from webmcp_sdk._core.call.ledger import Ledger
from webmcp_sdk._core.observe.observer import Observer
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.settings import Settings


@dataclass(frozen=True, slots=True)
class Services:
    settings: Settings
    catalog: Catalog
    observer: Observer
    ledger: Ledger = field(default_factory=Ledger)
