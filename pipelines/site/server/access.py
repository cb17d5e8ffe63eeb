"""Who may see a customer's own bundles."""

import hmac
import os
import re
from ipaddress import ip_address

from fastapi import HTTPException, Request

from pipelines.errors import UsageError

VARIABLE = "GOTOGETHER_TOKEN"

_TOKEN = re.compile(r"[!-~]{16,}")
_LOCAL_NAME = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_PROXIED = ("forwarded", "x-forwarded-for", "x-real-ip", "via")


class Access:
    """With a token, whoever sends it. Without, only this machine, and only on loopback."""

    def __init__(self, listening_on: str) -> None:
        if (token := os.environ.get(VARIABLE, "").strip()) and not _TOKEN.fullmatch(token):
            raise UsageError(
                f"{VARIABLE} must be 16 or more ASCII characters, without spaces. "
                f"Make one: export {VARIABLE}=$(openssl rand -hex 32)"
            )
        self._token, self._is_loopback = token.encode(), ip_address(listening_on).is_loopback

    @property
    def admits_nobody(self) -> bool:
        return not (self._token or self._is_loopback)

    def check(self, request: Request) -> None:
        if self._token:
            scheme, _, sent = request.headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(sent.strip().encode(), self._token)
            if not (is_right and scheme.lower() == "bearer"):
                detail = f"Send the server's {VARIABLE} in the header Authorization: Bearer TOKEN."
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        elif not (self._is_loopback and _is_direct(request)):
            raise HTTPException(
                403, f"Beyond loopback, this route needs a token. Start the server with {VARIABLE}."
            )


def _is_direct(request: Request) -> bool:
    """A proxy on this machine, or a web page whose name points here, connects from loopback too."""
    headers = request.headers
    is_proxied = any(name in headers for name in _PROXIED)
    return bool(_LOCAL_NAME.fullmatch(headers.get("host", ""))) and not is_proxied
