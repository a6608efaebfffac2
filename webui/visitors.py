"""Telling visitors apart by their address, so that one cannot take every place in a line."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv6Address, ip_address

from starlette.datastructures import Headers
from starlette.types import Scope

from webui.limits import LIMITS

TOO_MANY = "You have as many jobs under way as this server allows one visitor. Wait for one to end."


def has_too_many(newcomer: Scope, present: Iterable[Scope]) -> bool:
    visitor = _visitor(newcomer)
    return visitor is not None and sum(_visitor(scope) == visitor for scope in present) >= LIMITS.jobs


def _visitor(scope: Scope) -> bytes | None:
    """The nearest public address: each proxy adds its caller's to the end of the header, after any that the caller made up.

    With none, the caller is on the operator's own network, or behind a proxy that makes everybody look the same.
    """
    forwarded = ",".join(Headers(scope=scope).getlist("x-forwarded-for")).split(",")
    for text in reversed([*forwarded, (scope.get("client") or [""])[0]]):
        with suppress(ValueError):
            address = ip_address(text.strip())
            if isinstance(address, IPv6Address):
                address = address.ipv4_mapped or address
            if address.is_global:
                return address.packed[:8]  # one subscriber holds a whole /64 of IPv6
    return None
