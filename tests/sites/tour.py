"""A person who follows every link of a site and presses every kind of button, over HTTP.

Each button is pressed on a copy of the records. The tour goes on from where it leads, and then undoes it.
"""

import re
from dataclasses import dataclass
from urllib.parse import parse_qs, urljoin, urlsplit

from fastapi.routing import iter_route_contexts
from selectolax.lexbor import LexborHTMLParser

from tests.sites.visitor import Visitor
from webmcp_sdk.demo_sites.kit import Database

# Long and unbroken, so that the same pages show what overflows a phone.
WORD = "Donaudampfschifffahrtsgesellschaftsname"
BY_TYPE = {
    "email": f"{WORD}@example.test",
    "password": "long-enough-1",
    "date": "2035-01-02",
    "number": "1",
    "tel": "555 0100 00",
    "url": f"https://example.test/{WORD}",
}


@dataclass
class Button:
    page: str
    label: str
    method: str
    action: str
    fields: dict
    typed_into: list

    def press(self, visitor, **changes):
        sent = {"params" if self.method == "GET" else "data": self.fields | changes}
        return visitor.request(self.method, self.action, headers={"Referer": self.page}, **sent)


def buttons(page, answers=None):
    """Each button of the page, with what a browser sends once the form is filled in."""
    for form in LexborHTMLParser(page.text).css("form"):
        action = urljoin(str(page.url), form.attributes.get("action", ""))
        given = answers(urlsplit(action).path) if answers else {}
        controls = form.css("input[name], select, textarea")
        fields = {}
        for control in controls:
            if (value := _value(control, given)) is not None and (
                "checked" in control.attributes or control.attributes["name"] not in fields
            ):
                fields[control.attributes["name"]] = value
        typed_into = [one.attributes["name"] for one in controls if one.attributes.get("type") != "hidden"]
        for button in form.css("button"):
            name, method = button.attributes.get("name"), form.attributes.get("method", "get").upper()
            own = {name: button.attributes["value"]} if name else {}
            yield Button(str(page.url), button.text(strip=True), method, action, fields | own, typed_into)


def _value(control, given):
    has = control.attributes
    if control.tag == "select":
        return (control.css_first("[selected]") or control.css_first("option")).attributes["value"] or ""
    if has.get("type") == "checkbox":
        return has.get("value", "on") if "checked" in has else None
    present = control.text() if control.tag == "textarea" else has.get("value")
    needed = BY_TYPE.get(has.get("type"), WORD[: int(has.get("maxlength", 99))]) if "required" in has else ""
    return present or given.get(has["name"], needed)


def complaint(page):
    alert = LexborHTMLParser(page.text).css_first("[role=alert]")
    return alert.text() if alert else None


class Tour:
    def __init__(self, site, answers):
        self.site, self.answers = site, answers
        self.routes = [route for route in iter_route_contexts(site.app.routes) if route.methods]
        self.worked, self.refused = set(), {}
        self.pages = {}  # one of each kind, for a browser to lay out

    def go(self, account=None):
        self.site.reset()
        self.visitor, self.followed = Visitor(self.site), set()
        if account:
            signed_in = self.visitor.submit(self.site.login_path, **account)
            assert self.site.state()["sessions"]
            self._look_around(signed_in)
        self._look_around(self.visitor.get(self.site.start_path))
        if self.site.login_path:
            self._look_around(self.visitor.get(self.site.login_path))

    def route(self, method, address):
        path = urlsplit(str(address)).path
        fitting = (one.path for one in self.routes if method in one.methods and one.path_regex.match(path))
        return next(fitting, path)

    def _look_around(self, first):
        before, waiting = self.site.state(), [first]
        while waiting:
            page = waiting.pop()
            assert (page.status_code, complaint(page)) == (200, None), page.url
            if "html" not in page.headers["content-type"]:
                continue
            assert page.headers["cache-control"] == "no-store"
            kind = self.route("GET", page.url)
            self.pages[kind] = max(
                self.pages.get(kind, ""), page.text, key=lambda html: (WORD in html, len(html))
            )
            for link in LexborHTMLParser(page.text).css("[href^='/'], [href^='?'], [src]"):
                address = urlsplit(
                    urljoin(str(page.url), link.attributes.get("href") or link.attributes["src"])
                )
                # A calendar has no last week, so of links that differ only in a query's values, one will do.
                if (key := (address.path, *parse_qs(address.query))) not in self.followed:
                    self.followed.add(key)
                    waiting.append(self.visitor.get(address.geturl()))
            self._press_all(page)
        assert self.site.state() == before, "looking changed the site"

    def _press_all(self, page):
        for button in buttons(page, lambda action: self.answers(self.site, action)):
            kind = (button.method, self.route(button.method, button.action), re.sub(r"\d", "", button.label))
            if kind in self.worked:
                continue
            records, cookies = Database(), list(self.visitor.cookies.jar)
            records.restore(self.site.db)
            self._press(kind, button)
            self._undo(records, cookies)
            if kind in self.worked:
                for name in button.typed_into:
                    mistyped = button.press(self.visitor, **{name: "?!" * 150})
                    assert mistyped.status_code == 200, f"{kind}: a bad {name} leads to a dead end"
                    self._undo(records, cookies)

    def _press(self, kind, button):
        cookies = list(self.visitor.cookies.jar)
        landing = button.press(self.visitor)
        assert landing.status_code == 200, (kind, complaint(landing))
        if complaint(landing):
            self.refused[kind] = complaint(landing)
            return
        self.worked.add(kind)
        self.refused.pop(kind, None)
        # A second click, for which the browser dropped the first answer and its cookies.
        once = self.site.state()
        self._wear(cookies)
        again = button.press(self.visitor)
        assert (again.url, complaint(again), self.site.state()) == (landing.url, None, once), kind
        if button.method == "POST":  # the pages next to this one may now have other buttons
            near = LexborHTMLParser(again.text).css("a[href^='/']")
            self.followed -= {(link.attributes["href"],) for link in near}
        self._look_around(again)

    def _undo(self, records, cookies):
        self.site.db.restore(records)
        self._wear(cookies)

    def _wear(self, cookies):
        self.visitor.cookies.clear()
        for cookie in cookies:
            self.visitor.cookies.jar.set_cookie(cookie)
