"""Keeping other sites' pages out. A browser lets any page send requests to a server, even on loopback."""

from __future__ import annotations

import re
from collections.abc import Collection
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hypergammon.errors import InputError
from hypergammon.web.errors import refusal

ANY = "*"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # Or a browser could mix the modules of two releases.
}
_AUTHORITY = r"(?P<name>\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(:(?P<port>[0-9]{1,5}))?"


def parse_origin(text: str) -> str:
    """An origin as a browser spells it, however it was typed."""
    typed = text.strip().lower()
    if typed == ANY:
        return ANY
    if not (found := re.fullmatch(rf"(?P<scheme>https?)://{_AUTHORITY}/?", typed)):
        raise InputError(f"{text[:60]!r} is not an origin: write it as https://example.org, with no path.")
    usual = found["port"] in (None, {"http": "80", "https": "443"}[found["scheme"]])
    return f"{found['scheme']}://{found['name']}" + ("" if usual else f":{found['port']}")


def parse_host(text: str) -> str:
    """A host's name, without any port."""
    typed = text.strip().lower()
    if typed == ANY:
        return ANY
    if not (found := re.fullmatch(_AUTHORITY, typed)):
        raise InputError(f"{text[:60]!r} is not a host's name: write it as example.org.")
    return found["name"].rstrip(".")


def _is_beyond_dns(name: str) -> bool:
    """Another site can point a name of its own at this server, and so pass for its origin. Not these."""
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return name == "localhost"
    return True


class OriginGuard:
    """Refuses what other sites' pages ask, unless they are named. Programs send no origin, and get in."""

    def __init__(self, app: ASGIApp, origins: Collection[str], hosts: Collection[str]) -> None:
        self._app, self._origins, self._hosts = app, origins, hosts

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin")
        try:
            name = parse_host(host)
        except InputError as error:
            return str(error)
        if not (_is_beyond_dns(name) or name in self._hosts or ANY in self._hosts):
            return (
                f"this server does not answer to the name {name[:100]}. Its owner can add --allow-host NAME."
            )
        if ANY in self._origins or origin in self._origins:
            return None
        if origin is None:
            # An image or a frame has no origin to show, but could start a solve. A link may be followed.
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            if not foreign or headers.get("sec-fetch-dest") == "document":
                return None
        elif origin.partition("://")[2] == host:
            return None
        return (
            f"pages of {(origin or 'other sites')[:100]} may not use this server. "
            "Its owner can add --allow-origin ORIGIN."
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        objection = self._objection(Headers(scope=scope))
        await (refusal(403, objection) if objection else self._app)(scope, receive, send_with_headers)
