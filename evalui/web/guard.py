"""In front of every route, Streamlit's too: all is the owner's unless it is listed as open."""

import logging
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from evalui.errors import EvaluiError
from evalui.web import page
from evalui.web.site import Site, is_owner

_ALWAYS = "frame-ancestors 'none'; base-uri 'self'; form-action 'self'; object-src 'none'"
BARE_POLICY = f"default-src 'self'; {_ALWAYS}"
STREAMLIT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; font-src 'self' data:; "
    f"script-src 'self' 'unsafe-inline' blob: 'wasm-unsafe-eval'; {_ALWAYS}"
)


def notice(connection: HTTPConnection, key: str, status: int) -> Response:
    to_root = "../" * (connection.scope["path"].count("/") - 1)
    return HTMLResponse(page.notice(key, connection.headers.get("accept-language", ""), f"{to_root}static/"), status)


class Guard:
    """`own` are our routes, each of which decides for itself whom it serves."""

    def __init__(self, app: ASGIApp, site: Site, own: Sequence[BaseRoute]) -> None:
        self.app, self.site, self.own = app, site, own

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        try:
            with self.site.db.explaining():
                return await self._serve(HTTPConnection(scope), receive, send)
        except EvaluiError as error:  # the screen keeps its outbox and tries again
            logging.getLogger("evalui").error("%s", error)
            return await notice(HTTPConnection(scope), "server_trouble", 503)(scope, receive, send)

    async def _serve(self, connection: HTTPConnection, receive: Receive, send: Send) -> None:
        scope = connection.scope
        answer = self._who_answers(connection)
        if scope["type"] == "websocket" and answer is not self.app:
            return await send({"type": "websocket.close", "code": 1008})

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["content-security-policy"] = STREAMLIT_POLICY if answer is self.app else BARE_POLICY
                headers["x-content-type-options"] = "nosniff"
                headers["referrer-policy"] = "same-origin"
                headers.setdefault("cache-control", "no-store")
            await send(message)

        async def receive_while_owner() -> Message:
            """A websocket outlives its handshake, and must not outlive the link that opened it."""
            message = await receive()
            if message["type"] != "websocket.receive" or is_owner(self.site.db, connection.cookies):
                return message
            await send({"type": "websocket.close", "code": 1008})
            return {"type": "websocket.disconnect", "code": 1008}

        return await answer(scope, receive_while_owner, send_guarded)

    def _who_answers(self, connection: HTTPConnection) -> ASGIApp:
        if self._is_cross_site(connection):
            return PlainTextResponse("Requests from other sites are refused.", 403)
        for route in self.own:
            if route.matches(connection.scope)[0] == Match.FULL:
                return route
        return self.app if is_owner(self.site.db, connection.cookies) else notice(connection, "link_needed", 401)

    def _is_cross_site(self, connection: HTTPConnection) -> bool:
        headers = connection.headers
        if "origin" not in headers:
            foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
            return foreign and headers.get("sec-fetch-mode") != "navigate"
        host = headers["origin"].partition("://")[2]
        if not host:
            return True
        if host == headers.get("host"):
            return False
        if host != urlsplit(self.site.db.setting("public_address") or "").netloc:
            return True
        # A proxy changed the host. Streamlit, seeing the two differ, would ask an outside service for its address.
        MutableHeaders(scope=connection.scope)["host"] = host
        return False
