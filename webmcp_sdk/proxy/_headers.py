"""Filters the headers that cross the proxy, and finds the visitor's address.

Hop-by-hop headers and bytes that are not UTF-8 are dropped. So are `Forwarded`, `Client-IP` and every
`X-Forwarded-*`, unless a trusted proxy sent them. A page is asked for only in a compression to which the tag
can be added.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from ipaddress import ip_address, ip_network

from webmcp_sdk._core.codings import coding_for
from webmcp_sdk._core.faults import log_fault
from webmcp_sdk._core.http import Headers, header
from webmcp_sdk._drivers.asgi.messages import Scope

_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-connection proxy-authenticate proxy-authorization te trailer "
    b"transfer-encoding upgrade expect".split()
)
# CGI and its heirs take an underscore for a hyphen.
_FORWARDING = re.compile(rb"forwarded$|x[-_]forwarded[-_]|x[-_]real[-_]ip$|client[-_]ip$")
# The printed configurations send this header. They also overwrite the visitor's X-Forwarded-For.
FRONT_SERVER = b"webmcp-front-server"
_NOT_FOR_A_PROBE = (
    *(b"webmcp-", b"content-", b"if-", b"sec-fetch-", b"hx-", b"x-requested-with"),
    *(b"range", b"origin", b"accept-encoding"),
)


def end_to_end(headers: Headers) -> Headers:
    dropped = _hop_by_hop(b",".join([value for name, value in headers if name == b"connection"]))
    return [pair for pair in headers if pair[0] not in dropped]


@lru_cache(maxsize=16)
def _hop_by_hop(connection: bytes) -> frozenset[bytes]:
    return _HOP_BY_HOP.union(name.strip() for name in connection.lower().split(b","))


class TrustedProxies:
    """The peers whose X-Forwarded-* headers are believed.

    If the tool file names none, that is only a printed configuration on this machine. A local address alone
    is not enough: a tunnel has one too, and passes on whatever headers a visitor sends.
    """

    def __init__(self, networks: Iterable[str] | None) -> None:
        self.is_default = networks is None
        try:
            self._networks = [ip_network(network, strict=False) for network in networks or ()]
        except ValueError as error:
            raise ValueError(
                f"trusted_proxies takes the likes of 127.0.0.1 and 10.0.0.0/8: {error}."
            ) from None
        self.has = lru_cache(maxsize=1024)(self._has)

    def _has(self, address: str) -> bool:
        try:
            parsed = ip_address(address)
        except ValueError:
            return False
        parsed = getattr(parsed, "ipv4_mapped", None) or parsed
        return any(parsed in network for network in self._networks)


class Visitor:
    """A request's sender, and the headers that the upstream gets for it."""

    def __init__(self, scope: Scope, trusted: TrustedProxies) -> None:
        peer = scope["client"][0] if scope.get("client") else "unknown"
        is_local = bool(scope.get("server")) and scope["server"][0] == peer
        has_front = bool(header(scope["headers"], FRONT_SERVER))
        is_trusted = trusted.has(peer) or (has_front and is_local and trusted.is_default)
        # Then the visitor's address is not known, and the front server's own may open private pages.
        self.has_untrusted_front = has_front and not is_trusted
        if not is_trusted and (has_front or (is_local and header(scope["headers"], b"x-forwarded-for"))):
            log_fault(
                "Requests from %s name other visitors. If that is your front server, add it to "
                "trusted_proxies. Until then they %s.",
                peer,
                "are refused" if has_front else "all seem to come from that address",
                traceback=False,
            )

        headers = [pair for pair in end_to_end(scope["headers"]) if _is_passed_on(pair[0], is_trusted)]
        first = dict(reversed(headers))  # each header's first value
        earlier = b",".join([value for name, value in headers if name == b"x-forwarded-for"])
        chain = earlier.decode("latin-1").replace(",", " ").split()
        # People's requests skip the proxy, and a site that counts hops must find the same ones in a call.
        if not (has_front and chain):
            chain.append(peer)
        self.address: str = next((hop for hop in reversed(chain) if not trusted.has(hop)), chain[0])
        host = first.get(b"x-forwarded-host") or first.get(b"host", b"")
        scheme = first.get(b"x-forwarded-proto") or b"http"
        self.origin = b"%s://%s" % (scheme.split(b",")[0], host.split(b",")[0])
        own = {
            b"x-forwarded-for": ", ".join(chain).encode("latin-1"),
            b"x-forwarded-host": host,
            b"x-forwarded-proto": scheme,
            b"x-real-ip": self.address.encode("latin-1"),
        }
        if b"text/html" in first.get(b"accept", b"") and (offer := first.get(b"accept-encoding")):
            own[b"accept-encoding"] = _that_can_be_tagged(offer)
        self.headers = [pair for pair in headers if pair[0] not in own] + list(own.items())

    def probe_headers(self) -> Headers:
        """Sites tie a session to more than its cookie, such as the browser's name and language."""
        kept = (pair for pair in self.headers if not pair[0].startswith(_NOT_FOR_A_PROBE))
        return [*(pair for pair in kept if pair[0] != b"accept"), (b"accept", b"text/html, */*;q=0.8")]


@lru_cache(maxsize=256)
def _is_passed_on(name: bytes, is_trusted: bool) -> bool:
    if _FORWARDING.match(name):
        return is_trusted and b"_" not in name
    return name != FRONT_SERVER


@lru_cache(maxsize=32)
def _that_can_be_tagged(offer: bytes) -> bytes:
    readable = [coding.strip() for coding in offer.split(b",") if coding_for(coding.partition(b";")[0])]
    return b", ".join(readable) or b"identity"


def as_text(headers: Sequence[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
    """Decodes headers for the HTTP client, which writes UTF-8."""
    return [(name.decode("latin-1"), value.decode("utf-8", "replace")) for name, value in headers]
