"""What all of a site's calls share."""

from dataclasses import dataclass
from functools import cached_property

from webmcp_sdk._core.call.ledger import Ledger
from webmcp_sdk._core.observe.invented_names import InventedNames
from webmcp_sdk._core.observe.observer import Observer
from webmcp_sdk._core.observe.page_patterns import PagePatterns
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.settings import Settings


@dataclass(frozen=True)
class Services:
    settings: Settings
    catalog: Catalog
    observer: Observer
    ledger: Ledger

    @cached_property
    def page_patterns(self) -> PagePatterns:
        return PagePatterns(self.settings, self.catalog.tools.values())

    @cached_property
    def invented_names(self) -> InventedNames:
        return InventedNames(self.catalog.tools.values())
