"""What the words of a link, a button or a route say about its danger. Any doubt means no."""

import re
import unicodedata
from urllib.parse import parse_qsl, unquote, urlsplit

from webmcp_sdk._core.declare.secrets import looks_secret
from webmcp_sdk._core.results.document import names
from webmcp_sdk._toolkit.check.words import POSSIBLE_WRITE_VERBS, READ_VERBS, WRITE_VERBS, words

# Query keys that choose what a script does, as in `doku.php?do=edit`.
ACTION_KEYS = names("do action act op cmd command task mode func method")

_DESTRUCTIVE = names(
    "delete del remove rm destroy erase purge wipe drop trash discard clear empty flush reset revoke cancel"
    " deactivate disable suspend terminate ban block kick leave transfer refund revert rollback archive"
    " unlink shutdown restart loschen loeschen entfernen supprimer eliminar borrar excluir"
    " elimina verwijderen"
)
_SIGNING_OUT = names("signout exit quit disconnect abmelden ausloggen deconnexion salir sair esci uitloggen")
_OF_SECRETS = names(
    "password passwords passwd token tokens secret secrets credential credentials keys apikey oauth openid"
    " totp mfa webauthn hooks webhook webhooks impersonate sudo"
)
_SPENDING = names("pay buy purchase checkout donate withdraw")
# A link with one of these usually leads to a form.
_OPENERS = names("add create submit update change modify rename reply upload register signup")
_VIEWS = READ_VERBS | names(
    "edit new signin index detail history revisions recent source preview diff profile overview display"
)
_USUALLY_NOUNS = names("order book post place checkout purchase record schedule start release")
_ACTING = (
    _DESTRUCTIVE
    | _SIGNING_OUT
    | ((WRITE_VERBS | POSSIBLE_WRITE_VERBS) - _OPENERS - _VIEWS - _USUALLY_NOUNS)
    | names(
        "hold take star watch pin lock reopen resolve complete done finish dismiss hide mute flag favorite"
        " favourite bookmark upvote downvote duplicate clone copy merge undo retry resend verify decline"
        " switch install upgrade rebuild refresh regenerate generate execute trigger cron impersonate"
        " increment decrement promote demote unread"
    )
)
VERBS = _ACTING | _OPENERS | _VIEWS

_ID = re.compile(r"\d+|[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|(?=.*\d)[0-9a-f]{10,}", re.I | re.ASCII)
_TOKEN = re.compile(
    r"csrf|xsrf|nonce|sectok|sesskey|authenticity|signature|sessid|^(sig|sid|key|hash)$", re.I
)
_GLUED = re.compile("logout|logoff|signout|delete|destroy|remove")
_COLLECTING = re.compile(r"\badd\b.*\b(to|cart|basket|bag|wishlist)\b|\b(cart|basket|bag|wishlist) add\b")


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))


def is_token(name: str) -> bool:
    return bool(_TOKEN.search(name)) or looks_secret(name)


def destructive_word(text: str) -> str | None:
    said = _words(text)
    glued = _GLUED.search(" ".join(word for word in said if not word.endswith("ed")))
    return next((word for word in said if word in _DESTRUCTIVE | _SIGNING_OUT), glued and glued[0])


def acting_word(text: str) -> str | None:
    found = (word for word in _words(text) if word in _ACTING or word.removeprefix("un") in _ACTING)
    return destructive_word(text) or next(found, None)


def spends(text: str) -> bool:
    said = words(text)
    return not _SPENDING.isdisjoint(said) or (
        not {"order", "orders"}.isdisjoint(said) and not {"place", "create", "submit"}.isdisjoint(said)
    )


def reason_to_hold(method: str, text: str) -> str:
    """Why a tool that is named and addressed by this text should not be offered unread."""
    said = words(text)
    if method == "DELETE":
        return "it is a DELETE, which destroys something"
    is_plain_read = method == "GET" and said and said[0] in READ_VERBS
    if (word := destructive_word(text)) and not (is_plain_read and word in ("archive", "trash", "block")):
        return "it signs the visitor out" if word in _SIGNING_OUT else f"'{word}' suggests that it destroys"
    if word := next((word for word in said if word in _OF_SECRETS), None):
        return f"'{word}' suggests that it handles secrets"
    word = acting_word(text) or next((word for word in said[:1] if word in _OPENERS), None)
    if method == "GET" and not is_plain_read and word:
        return f"it is a GET, but '{word}' suggests that it writes. If so, set read_only to false"
    return ""


def may_act(url: str, label: str = "") -> bool:
    """Whether a GET of this link might change something."""
    parts = urlsplit(url)
    segments = [unquote(segment) for segment in parts.path.split("/") if segment]
    query = parse_qsl(parts.query, keep_blank_values=True)
    address = " ".join([*segments, *(f"{key} {value}" for key, value in query)])
    said = _words(label)
    # A long label is a title, such as an issue's, and only its start could be an order.
    if acting_word(address) or acting_word(" ".join(said if len(said) <= 4 else said[:1])):
        return True
    if any(_COLLECTING.search(" ".join(each)) for each in (said, words(address))) or said[1:2] == ["now"]:
        return True
    for key, value in query:
        is_unknown_action = key.lower() in ACTION_KEYS and value and _VIEWS.isdisjoint(words(value))
        if (value and is_token(key)) or is_unknown_action or not _OPENERS.isdisjoint(words(key)):
            return True
    for position, segment in enumerate(segments):
        own = words(segment)
        if not _OPENERS.isdisjoint(own) and any(map(is_id, [*segments[position:], *dict(query).values()])):
            return True  # /cart/add/3
        # After a record's id, only a known view or a list is safe: /tickets/1/escalate is neither.
        follows_id = position > 0 and is_id(segments[position - 1]) and not is_id(segment)
        is_view = not (_VIEWS | {"change"}).isdisjoint(own) or segment.endswith("s") or len(own) > 2
        if follows_id and not is_view:
            return True
    return False


def _words(text: str) -> list[str]:
    return words(unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode())
