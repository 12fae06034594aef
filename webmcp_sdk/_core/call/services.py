"""Holds the objects that all of a site's calls share."""

from functools import cached_property

from webmcp_sdk._core.call.ledger import Ledger
from webmcp_sdk._core.call.plan import plan_for
from webmcp_sdk._core.observe.invented_names import InventedNames
from webmcp_sdk._core.observe.observer import Observer
from webmcp_sdk._core.observe.page_patterns import PagePatterns
from webmcp_sdk._core.publish.catalog import Catalog
from webmcp_sdk._core.settings import Settings


class Services:
    def __init__(self, settings: Settings, catalog: Catalog, observer: Observer) -> None:
        self.settings = settings
        self.catalog = catalog
        self.observer = observer
        self.ledger = Ledger(settings)
        self.plans = {name: plan_for(tool, settings) for name, tool in catalog.tools.items()}

    @cached_property
    def page_patterns(self) -> PagePatterns:
        return PagePatterns(self.settings, self.catalog.tools.values())

    @cached_property
    def invented_names(self) -> InventedNames:
        return InventedNames(self.catalog.tools.values())
