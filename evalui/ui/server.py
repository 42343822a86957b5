"""One process for the owner's pages and the rating screen, with the same safe settings however it is started."""

import asyncio
import os
import socket
import ssl
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import config
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from evalui.errors import EvaluiError
from evalui.review import access
from evalui.store import Db
from evalui.web.routes import middleware
from evalui.web.site import Site

PAGES = Path(__file__).with_name("main.py")
EVERYWHERE = ("0.0.0.0", "::")
SETTINGS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",  # a proxy takes its path off, and every address that we send is relative
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": 1024,
    "theme.light.primaryColor": "#2f5bd3",
    "theme.dark.primaryColor": "#5b82ec",
}


def workspace_path() -> Path:
    return Path(os.environ.get("EVALUI_DB") or "evalui.db").absolute()


def parts(*, open_browser: bool = False) -> dict[str, Any]:
    """The arguments of `st.App`."""
    for name, value in SETTINGS.items():
        config.set_option(name, value)
    # A page that is being drawn would otherwise keep each of a rater's steps waiting for 5 ms.
    sys.setswitchinterval(0.0005)
    _answer_without_delay()
    path = workspace_path()
    try:
        with Db(path, create=True) as db:
            link, greeting = _greeting(db)
    except EvaluiError as error:  # `streamlit run` would show it as a traceback
        print(f"Error: {error}", file=sys.stderr)
        raise SystemExit(2) from None

    @asynccontextmanager
    async def lifespan(app: object) -> AsyncIterator[None]:
        print(greeting, flush=True)
        if open_browser:
            webbrowser.open(link)
        yield

    return {
        "middleware": [*middleware(Site(path)), Middleware(_loading_ahead)],
        "lifespan": lifespan,
        "on_script_error": _show_crash,
    }


def _answer_without_delay() -> None:
    """Turns off Nagle's algorithm, under which a reply's body waits 40 ms behind its headers.

    asyncio does so only for sockets that uvicorn opens itself. `streamlit run` opens its own, and has chosen uvicorn's
    protocol class before it loads the app, so that class is the one place that both ways of starting share.
    """
    connect = HttpToolsProtocol.connection_made

    def connection_made(self: HttpToolsProtocol, transport: asyncio.Transport) -> None:
        with suppress(OSError):  # closed already, or not TCP
            transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connect(self, transport)

    HttpToolsProtocol.connection_made = connection_made  # type: ignore[method-assign]


def _loading_ahead(app: ASGIApp) -> ASGIApp:
    """The pages need pandas and raters do not, so it loads while the owner's browser fetches Streamlit's scripts."""
    loading = threading.Thread(target=import_module, args=["pandas"], daemon=True)

    async def pass_on(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and loading.ident is None:
            loading.start()
        await app(scope, receive, send)

    return pass_on


def _show_crash(error: Exception) -> bool:
    """Streamlit has logged the traceback. True keeps its own notice off the page."""
    st.container(key="crash").error(
        f"This page stopped on a fault in evalui ({type(error).__name__}). No rating and nothing that you saved is "
        "lost. Reload the page, or go on with another. The details are in the terminal where evalui is running."
    )
    return True


def _greeting(db: Db) -> tuple[str, str]:
    """The owner's link, and what to print. Also notes where the server listens, for the links that are made later."""
    host, port = config.get_option("server.address") or EVERYWHERE[0], config.get_option("server.port")
    scheme = "https" if config.get_option("server.sslCertFile") else "http"

    def url(name: str) -> str:
        return f"{scheme}://[{name}]:{port}" if ":" in name else f"{scheme}://{name}:{port}"

    db.remember("address", url(_network_address() if host in EVERYWHERE else host))
    token = access.issue(db, access.OWNER)
    link = f"{url('127.0.0.1' if host in EVERYWHERE else host)}/r/{token}"
    lines = [f"evalui is serving {db.path.name}. This link is the owner's; keep it to yourself:\n\n  {link}\n"]
    if db.setting("public_address"):
        lines.append(f"Or, at its public address:\n\n  {access.link(db, token)}\n")
    if not access.is_local(shared := access.address(db)):
        lines.append(f"Links for reviewers and panels begin with {shared}")
    return link, "\n".join(lines)


def _network_address() -> str:
    """The address of the interface that leads out. Connecting a UDP socket only looks up the route: nothing is sent."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))
            return str(probe.getsockname()[0])
        except OSError:
            return socket.gethostname()


def serve(path: Path, host: str, port: int, *, tls: tuple[str, str] | None = None, open_browser: bool = False) -> None:
    try:
        if tls:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*tls)
    except OSError as error:
        raise EvaluiError(f"--cert and --key must be a certificate and its own key, as PEM files: {error}") from None
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise EvaluiError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another port with --port."
        ) from None
    os.environ["EVALUI_DB"] = str(path.absolute())
    certificate, key = tls or (None, None)
    config.set_option("server.address", host)
    config.set_option("server.port", listener.getsockname()[1])
    config.set_option("server.sslCertFile", certificate)
    app = st.App(PAGES, **parts(open_browser=open_browser))
    settings = uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        access_log=False,  # it would hold the links' tokens
        log_level="warning",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(settings).run([listener])
