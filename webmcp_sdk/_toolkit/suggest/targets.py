"""Tells what kind of thing `webmcp suggest` was given, and drafts from it."""

import json
import re
from contextlib import suppress
from pathlib import Path

import httpx
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from webmcp_sdk._core.errors import CannotRun
from webmcp_sdk._toolkit.browser.sign_in import is_for, load_sign_in
from webmcp_sdk._toolkit.suggest.crawl import NotAPage
from webmcp_sdk._toolkit.suggest.draft import Proposal
from webmcp_sdk._toolkit.suggest.from_app import draft_app
from webmcp_sdk._toolkit.suggest.from_openapi import draft_openapi, is_openapi
from webmcp_sdk._toolkit.suggest.from_site import draft_site
from webmcp_sdk._toolkit.suggest.openapi_file import read
from webmcp_sdk._toolkit.suggest.page import resolved
from webmcp_sdk._toolkit.suggest.proxy_file import choose_for_proxy, proxy_file
from webmcp_sdk.proxy._toolfile import check_upstream

_APP = re.compile(r"\w[\w.]*:(?!\d)[\w.]+")


def suggest(
    target: str, sign_in: Path | None, pages: list[str], most_pages: int, upstream: str | None
) -> tuple[str, Proposal]:
    """Returns the draft's text, and what is in it."""
    upstream = upstream and check_upstream(upstream)
    if target.lower().startswith(("http://", "https://")):
        proposal = _from_url(target, sign_in, pages, most_pages)
        proposal.settings["upstream"] = upstream or proposal.settings["upstream"]
    elif sign_in or pages:
        raise CannotRun("--sign-in and --page are for a running site: give its URL, or leave them out.")
    elif Path(target).is_file():
        proposal = draft_openapi(read(Path(target)), Path(target), upstream)
    elif _APP.fullmatch(target):
        if upstream:
            raise CannotRun("--upstream is for a proxy's file, and an app needs none: leave it out.")
        return draft_app(target)
    else:
        raise CannotRun(
            f"there is no file {target}: name a HAR or OpenAPI file, a site such as http://localhost:8000, "
            "or an app such as main:app."
        )
    proposal.drafts = choose_for_proxy(proposal.drafts)
    return proxy_file(proposal), proposal


def site_address(target: str) -> tuple[httpx.URL, str]:
    """Returns a URL from the command line, and its origin."""
    try:
        start = httpx.URL(target)
        start = start.copy_with(fragment=None, raw_path=start.raw_path)
        return start, check_upstream(f"{start.scheme}://{start.netloc.decode()}")
    except (httpx.InvalidURL, CannotRun):
        raise CannotRun("that URL is not understood: write it like http://localhost:8000.") from None


def _from_url(target: str, sign_in: Path | None, pages: list[str], most_pages: int) -> Proposal:
    start, origin = site_address(target)
    state = load_sign_in(sign_in) if sign_in else None
    if state and not is_for(state, target):
        raise CannotRun(f"{sign_in} holds no sign-in for {start.host}: save one at that very host.")
    starts = [start]
    for path in pages:
        if not path.startswith("/") or (url := resolved(start, path)) is None:
            raise CannotRun(f"--page {path!r} is not a path on the site: write it like /cart.")
        starts.append(url)
    try:
        return draft_site(starts, state, most_pages)
    except NotAPage as answer:
        for parse in (json.loads, YAML(typ="safe").load):
            with suppress(ValueError, TypeError, YAMLError, RecursionError):
                if is_openapi(data := parse(answer.body)):
                    return draft_openapi(json.loads(json.dumps(data, default=str)), None, origin, start.path)
        raise
