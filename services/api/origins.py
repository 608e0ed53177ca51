"""Keeps other sites' pages from using the server through their visitors' browsers."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers

PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_addressed_locally(headers: Headers) -> bool:
    """Under another name the caller may be a page that rebound its DNS, and through a proxy, anyone."""
    try:
        host = urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return False
    return is_loopback(host) and not any(name in headers for name in PROXY_HEADERS)


def is_foreign_page(method: str, headers: Headers, allowed: Collection[str]) -> bool:
    site, origin, host = headers.get("sec-fetch-site"), headers.get("origin"), headers.get("host", "").lower()
    # The browser's own word, which also holds behind a proxy that changes `Host`.
    if site == "same-origin":
        return False
    if origin is not None:
        return origin not in (f"http://{host}", f"https://{host}", *allowed)
    # Not a browser, an address typed in, or a link followed.
    if site in (None, "none") or (method == "GET" and headers.get("sec-fetch-dest") == "document"):
        return False
    # <img>, <video> and <iframe> send no Origin.
    return "/".join(headers.get("referer", "").split("/")[:3]) not in allowed
