"""How the site's own pages find and send their CSRF token."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True, kw_only=True)
class Csrf:
    """Says where the script reads the CSRF token, and how it sends it with each write.

    Args:
        cookie: Read it from this cookie, which must not be HttpOnly.
        meta: Read it from `<meta name=... content=...>`.
        hidden: Read it from `<input name=...>`. This defaults to `field` when no source is named.
        header: Send it in this request header.
        field: Send it in this form or JSON field.
        page: A path whose HTML holds the token, for sites where not every page does.
    """

    cookie: str | None = None
    meta: str | None = None
    hidden: str | None = None
    header: str | None = None
    field: str | None = None
    page: str | None = None

    def __post_init__(self) -> None:
        sources = sum(map(bool, (self.cookie, self.meta, self.hidden)))
        if sources > 1 or not (sources or self.field):
            raise ValueError("Csrf reads the token from one place: give one of cookie=, meta= or hidden=.")
        if not (self.header or self.field):
            raise ValueError("Csrf must know how to send the token: give header= or field=.")
        if self.page is not None and not self.page.startswith("/"):
            raise ValueError(f'Csrf(page=...) is a path such as "/login", not {self.page!r}.')


def published(csrf: Csrf, login_path: str | None) -> dict[str, object]:
    """Returns the scheme as the script reads it.

    It looks for a token on `pages`, where "" is the current one.
    """
    names = {key: value for key, value in asdict(csrf).items() if value and key != "page"}
    if not (csrf.cookie or csrf.meta):
        names.setdefault("hidden", names.get("field"))
    pages = [csrf.page or login_path] if csrf.cookie else [csrf.page or "", "/", login_path]
    return {**names, "pages": [page for page in dict.fromkeys(pages) if page is not None]}
