"""What the demo sites share: database, sessions, accounts, CSRF, layout, refusals and search."""

from webmcp_sdk.demo_sites.kit.accounts import User, add_user, hash_password
from webmcp_sdk.demo_sites.kit.clock import Clock
from webmcp_sdk.demo_sites.kit.database import Database, Row
from webmcp_sdk.demo_sites.kit.edits import edited
from webmcp_sdk.demo_sites.kit.fields import LINE_FEEDS, NOT_BLANK, Email, OptionalText, Text, limited
from webmcp_sdk.demo_sites.kit.login import login_pages, signed_in, signed_out
from webmcp_sdk.demo_sites.kit.refusal import Refused
from webmcp_sdk.demo_sites.kit.sessions import CSRF_HEADER
from webmcp_sdk.demo_sites.kit.site import DemoSite, State
from webmcp_sdk.demo_sites.kit.stale_forms import CurrentEditForm
from webmcp_sdk.demo_sites.kit.text import answers, folded, fragments, pick, search, searchable, slug, words
from webmcp_sdk.demo_sites.kit.visit import CurrentVisit, Visit

__all__ = [
    "CSRF_HEADER",
    "LINE_FEEDS",
    "NOT_BLANK",
    "Clock",
    "CurrentEditForm",
    "CurrentVisit",
    "Database",
    "DemoSite",
    "Email",
    "OptionalText",
    "Refused",
    "Row",
    "State",
    "Text",
    "User",
    "Visit",
    "add_user",
    "answers",
    "edited",
    "folded",
    "fragments",
    "hash_password",
    "limited",
    "login_pages",
    "pick",
    "search",
    "searchable",
    "signed_in",
    "signed_out",
    "slug",
    "words",
]
