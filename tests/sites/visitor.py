"""A browser's part in talking to a demo site."""

from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser


class Visitor(TestClient):
    def __init__(self, site):
        super().__init__(site.app)
        self.site = site
        self.page = self.get(site.start_path)

    @property
    def token(self):
        return self.cookies[self.site.csrf_cookie]

    def open(self, path):
        self.page = self.get(path)
        return self.page

    def submit(self, path, /, **fields):
        """Post a form from the current page, and go where it leads."""
        headers = {"Referer": str(self.page.url)}
        if shown := LexborHTMLParser(self.page.text).css_first(f"form[action='{path}'] [name=shown]"):
            fields = {"shown": shown.attributes["value"], **fields}
        self.page = self.post(path, data={"csrf_token": self.token, **fields}, headers=headers)
        return self.page

    def api(self, method, path, /, **arguments):
        sent = {"params" if method == "GET" else "json": arguments}
        return self.request(method, path, headers={"X-CSRF-Token": self.token}, **sent)


def text(response, selector="main"):
    """What a person reads in that part of the page."""
    return " ".join(LexborHTMLParser(response.text).css_first(selector).text(separator=" ").split())
