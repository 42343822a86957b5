import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from playwright.sync_api import expect
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.server import ServerState

from evalui.ui import server
from tests.harness import Server, answers


def test_replies_are_not_held_back_on_a_socket_that_uvicorn_did_not_open(monkeypatch):
    monkeypatch.setattr(HttpToolsProtocol, "connection_made", HttpToolsProtocol.connection_made)  # to restore it
    server._answer_without_delay()

    async def app(scope, receive, send): ...

    async def no_delay(accepted):
        config = uvicorn.Config(app, log_config=None)
        config.load()
        transport, _ = await asyncio.get_running_loop().connect_accepted_socket(
            lambda: config.http_protocol_class(config, ServerState(), {}), accepted
        )
        option = accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        transport.close()
        return option

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()),
        ThreadPoolExecutor() as thread,  # Playwright may have a loop running in this one
    ):
        assert thread.submit(asyncio.run, no_delay(listener.accept()[0])).result()


def test_a_page_that_crashes_says_so_and_the_others_still_work(project, browser):
    project.run(answers(1))
    project.db.run("alter table causes rename to gone")
    with Server(project.path) as served, browser.new_context() as context:
        page = context.new_page()
        page.goto(served.owner_link)
        page.goto(f"{served.url}/results")
        expect(page.locator(".st-key-crash")).to_contain_text("The details are in the terminal", timeout=60_000)
        assert not page.get_by_test_id("stException").count()
        page.get_by_role("link", name="Cases").click()
        expect(page.get_by_text("Tick a row")).to_be_visible(timeout=60_000)
    assert "no such table" in "".join(served.log)
