"""Letting in only the holder of the token. Even loopback needs it, because login nodes are shared."""

import hashlib
import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lofar_curator.app.failures import failure

# Enough to name 500,000 samples.
MAX_BODY_BYTES = 16 << 20
COOKIE_SECONDS = 30 * 86_400
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """`hosts` are the names, besides addresses, by which the server may be reached."""

    def __init__(self, app: ASGIApp, token: str, hosts: Collection[str], workspace: str) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {"localhost", *(host.lower() for host in hosts)}
        self._workspace = workspace
        # Cookies ignore the port, so each server needs its own name for one. It holds no token.
        self._cookie = f"lofar-curator-{workspace}"
        self._pass = hashlib.sha256(b"cookie:" + self._token).hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                unchanging = scope["path"].startswith("/static/") and message["status"] == 200
                headers.setdefault(
                    "Cache-Control", "private, max-age=31536000, immutable" if unchanging else "no-store"
                )
            await send(message)

        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            await (self._intercept(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        headers = request.headers
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return failure(
                request, 403, f"this server does not answer to the host {host[:100]!r}", styled=False
            )
        if headers.get("origin", f"//{host}").lower().partition("//")[2] != host:
            return failure(request, 403, "requests from other sites are refused", styled=False)
        if request.method == "GET" and self._is_token(request.query_params.get("token")):
            return self._admit(request)
        scheme, _, credentials = headers.get("authorization", "").partition(" ")
        has_cookie = secrets.compare_digest(
            request.cookies.get(self._cookie, "").encode(), self._pass.encode()
        )
        if not (has_cookie or (scheme.lower() == "bearer" and self._is_token(credentials))):
            return failure(
                request,
                401,
                "open the link that `lofar-curate serve` printed; it holds the token",
                styled=False,
            )
        if headers.get("x-workspace", self._workspace) != self._workspace:
            return failure(request, 401, "this page belongs to another workspace than the one now served")
        if "transfer-encoding" in headers:
            return failure(request, 411, "a request must state its length")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return failure(request, 413, f"a request may hold at most {MAX_BODY_BYTES >> 20} MB")
        return None

    def _is_ours(self, host: str) -> bool:
        """An address cannot be rebound by another site's DNS, so only names need to be known."""
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        try:
            return ipaddress.ip_address(name).is_loopback or self._hosts != {"localhost"}
        except ValueError:
            return name in self._hosts

    def _is_token(self, offered: str | None) -> bool:
        return offered is not None and secrets.compare_digest(offered.encode(errors="replace"), self._token)

    def _admit(self, request: Request) -> Response:
        """Swap the token in a link for a cookie, and take it out of the address bar."""
        query = urlencode(
            [(name, value) for name, value in request.query_params.multi_items() if name != "token"]
        )
        page = request.scope["path"].rpartition("/")[2]
        response = RedirectResponse(f"./{page}" + (f"?{query}" if query else ""), 303)
        response.set_cookie(self._cookie, self._pass, COOKIE_SECONDS, httponly=True, samesite="lax")
        return response
