"""Who can open what, however the server was started."""

from contextlib import contextmanager
from unittest.mock import MagicMock

import psutil
import pytest
from starlette.routing import Mount, WebSocketRoute
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.NewSession_pb2 import Config
from streamlit.testing.v1.util import patch_config_options
from streamlit.web.server.starlette.starlette_app import create_streamlit_routes
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from evalui.review import access, panels, team
from evalui.store import evals
from evalui.ui.server import SETTINGS
from evalui.web import page
from evalui.web.guard import BARE_POLICY, STREAMLIT_POLICY
from evalui.web.routes import Routes
from tests.harness import answers, cli
from tests.visitors import PATIENCE

both_servers = pytest.mark.parametrize("serve", ["evalui_serve", "streamlit_run"], indirect=True)

ANYONE, SEATED, OWNER = "anyone", "whoever has that seat", "the owner"
# Each route, who may use it, and the status that they then get for a request that carries nothing.
ROUTES = {
    "GET /r/{token}": (ANYONE, 403),
    "GET /static/languages": (ANYONE, 200),
    **{f"GET /static/{file.relative_to(page.STATIC).as_posix()}": (ANYONE, 200) for file in page.STATIC.rglob("*.*")},
    "GET /rate/{seat}/": (SEATED, 200),
    "POST /rate/{seat}/sync": (SEATED, 200),
    "POST /rate/{seat}/history": (SEATED, 200, 409),
    "POST /rate/{seat}/card": (SEATED, 400),
    "POST /rate/{seat}/join": (SEATED, 200),
    "POST /rate/{seat}/withdraw": (SEATED, 200, 404),
    "GET /{page}": (OWNER, 200),
    "SOCKET /_stcore/stream": (OWNER, 101),
    "GET /_stcore/health": (OWNER, 200),
    "GET /_stcore/metrics": (OWNER, 200),
    "GET /_stcore/host-config": (OWNER, 200),
    "GET /media/{file_id:path}": (OWNER, 404),
    "PUT /_stcore/upload_file/{session_id}/{file_id}": (OWNER, 403),
    "DELETE /_stcore/upload_file/{session_id}/{file_id}": (OWNER, 403),
    "GET /component/{path:path}": (OWNER, 404),
    "GET /_stcore/bidi-components/{path:path}": (OWNER, 404),
    "GET /auth/login": (OWNER, 302),
    "GET /auth/logout": (OWNER, 302),
    "GET /oauth2callback": (OWNER, 302),
    **{
        f"{method} /_stcore/agent/{name}": (OWNER, 200, 400, 403, 405)
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
        for name in ("interact", "openapi.json", "mcp")
    },
}


def test_the_table_knows_every_route():
    with patch_config_options(SETTINGS):
        routes = Routes(None).all() + create_streamlit_routes(MagicMock())
    found = set()
    for route in routes:
        if isinstance(route, Mount):
            found.add(f"GET {route.path}/{{page}}")
        else:
            methods = {"SOCKET"} if isinstance(route, WebSocketRoute) else route.methods
            found |= {f"{method} {route.path}" for method in methods}
    assert {name for name in found if not name.startswith(("HEAD", "OPTIONS"))} == set(ROUTES)
    assert {name.split()[1] for name in found} == {name.split()[1] for name in ROUTES}


@contextmanager
def socket_of(visitor, **headers):
    cookies = "; ".join(f"{cookie.name}={cookie.value}" for cookie in visitor.cookies.jar)
    url = str(visitor.base_url.copy_with(scheme="ws", path="/_stcore/stream"))
    with connect(url, additional_headers={"cookie": cookies} | headers, proxy=None, open_timeout=PATIENCE) as opened:
        yield opened


def status(visitor, method, path, **headers):
    if method != "SOCKET":
        return visitor.request(method, path, headers=headers).status_code
    try:
        with socket_of(visitor, **headers):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def draw(socket, query=""):
    """The messages of one run of the first page."""
    socket.send(BackMsg(rerun_script={"query_string": query}).SerializeToString())
    messages = []
    while not messages or not messages[-1].HasField("script_finished"):
        messages.append(ForwardMsg.FromString(socket.recv(PATIENCE)))
    return messages


def everyone(serve):
    stranger, site = serve().reviewer(), serve()
    pool = site.panel()
    link = panels.token(site.db, pool)
    roles = {
        "nobody": site.visitor(),
        "owner": site.owner(),
        "reviewer": site.reviewer("Ann"),
        "lead": site.reviewer("Bea", lead=True),
        "revoked": site.reviewer("Cy"),
        "panel link": site.visitor(link),
        "panellist": site.visitor(link, pid="p1").join(),
        "rehearsal": site.visitor(panels.token(site.db, pool, rehearsal=True)).join(),
        "another eval's reviewer": stranger,
    }
    team.revoke(site.db, site.saved, team.named(site.db, site.saved, "Cy").id)
    return roles


@both_servers
def test_every_route_for_every_role(serve):
    roles = everyone(serve)
    seats = {role: visitor.seat for role, visitor in roles.items() if visitor.seat}
    # An outside id is part of a panel's link, so whoever holds that link chooses among the panel's seats.
    panel = {"panel link", "panellist"}
    wrong = []
    for name, (who, *statuses) in ROUTES.items():
        method, pattern = name.split()
        for holder, seat in seats.items() if who == SEATED else [(None, "")]:
            path = pattern.replace("/rate/{seat}/", seat).translate(str.maketrans("", "", "{}:"))
            for role, visitor in roles.items():
                seated = role != "revoked" and (role == holder or {role, holder} == panel)
                allowed = {ANYONE: True, OWNER: role == "owner", SEATED: seated}[who]
                expected = statuses if allowed else [403 if method == "SOCKET" else 401]
                if (got := status(visitor, method, path)) not in expected:
                    wrong.append(f"{method} {path} gave {role} {got}")
                if not allowed and who == OWNER and method != "SOCKET":
                    wrong += [
                        f"{m} {path} let in {role}" for m in ("HEAD", "OPTIONS") if status(visitor, m, path) != 401
                    ]
    assert wrong == []


def test_a_token_opens_nothing_under_the_name_of_another_cookie(serve):
    roles = everyone(serve)
    cookies = [(role, cookie) for role, visitor in roles.items() for cookie in visitor.cookies.jar]
    names = {cookie.name for _, cookie in cookies}
    for role, cookie in cookies:
        header = "; ".join(f"{name}={cookie.value}" for name in names)
        opened = {other for other in ("owner", "reviewer", "lead", "revoked", "another eval's reviewer")
                  if status(roles["nobody"], "GET", roles[other].seat, cookie=header) == 200}  # fmt: skip
        assert opened <= {role} - {"revoked"}


def test_streamlit_s_files_are_not_reached_through_ours(serve):
    nobody = serve().visitor()
    for path in ("/static/js/index.js", "/static/%2e%2e/index.html", "/static/locales/..%2f..%2fpage.py", "/r/a/b"):
        assert status(nobody, "GET", path) == 401


@both_servers
def test_other_sites_are_refused(serve):
    site = serve()
    owner = site.owner()
    requests = [("POST", f"{owner.seat}sync"), ("GET", "/_stcore/metrics"), ("SOCKET", "")]
    for origin in ("http://elsewhere.invalid", "http://127.0.0.1:1", "null", ""):
        assert [status(owner, *request, origin=origin) for request in requests] == [403] * 3
    assert [status(owner, *request, origin=site.server.url) for request in requests] == [200, 200, 101]
    embedded = {"sec-fetch-site": "cross-site", "sec-fetch-mode": "no-cors"}
    assert status(owner, "GET", "/", **embedded) == 403
    assert status(owner, "GET", "/", **embedded | {"sec-fetch-mode": "navigate"}) == 200  # a link in a chat


@both_servers
def test_settings_are_safe_and_nothing_goes_beyond_loopback(serve):
    site = serve()
    owner = site.visitor(site.server.owner_link.rpartition("/")[2])
    assert site.server.owner_link.startswith(f"{site.server.url}/r/")
    listening = [c.laddr.ip for c in psutil.Process(site.server.process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"] or psutil.WINDOWS  # there a launcher stands before the server

    # Streamlit asks an outside service for its address when a websocket's origin is not its host.
    assert status(owner, "SOCKET", "", origin="https://evals.invalid") == 403
    access.remember_address(site.db, "https://evals.invalid/team")
    try:
        with socket_of(owner, origin="https://evals.invalid") as socket:
            messages = draw(socket)
    finally:
        access.remember_address(site.db, "")
    config = next(message.new_session.config for message in messages if message.HasField("new_session"))
    assert (config.gather_usage_stats, config.toolbar_mode) == (False, Config.ToolbarMode.MINIMAL)
    log = "".join(site.server.log)
    assert "WATCHING SOCKETS" in log and "BEYOND LOOPBACK" not in log


@both_servers
def test_a_bug_on_an_owner_s_page_shows_no_traceback(serve):
    site = serve()
    evals.update(site.db, site.saved.id, spec="not what was stored")
    try:
        with socket_of(site.owner()) as socket:
            elements = [message.delta.new_element for message in draw(socket, f"eval={site.saved.name}")]
    finally:
        evals.delete(site.db, site.saved.id)
    assert any(element.HasField("alert") or element.HasField("exception") for element in elements)
    assert not any(element.exception.stack_trace for element in elements)
    assert "not what was stored" not in str(elements)


def test_every_answer_has_a_content_security_policy(serve):
    site = serve()
    owner, reviewer = site.owner(), site.reviewer()
    for response in (reviewer.get(reviewer.seat), reviewer.act("sync"), reviewer.get("/r/wrong"), reviewer.get("/")):
        assert response.headers["content-security-policy"] == BARE_POLICY
        assert response.headers["cache-control"] == "no-store"
        assert response.headers["x-content-type-options"] == "nosniff"
    assert owner.get("/").headers["content-security-policy"] == STREAMLIT_POLICY


@both_servers
def test_tokens_and_the_key_are_neither_stored_nor_logged_nor_sent(serve):
    site = serve()
    roles = everyone(serve)
    for visitor in roles.values():
        visitor.get(visitor.seat or "/")
    with socket_of(roles["owner"]) as socket:
        sent = b"".join(message.SerializeToString() for message in draw(socket))
    sent += b"".join(response.read() for visitor in roles.values() for response in visitor.heard)
    stored = b"".join(file.read_bytes() for file in site.project.folder.glob("evalui.db*") if "-shm" not in file.name)
    tokens = {cookie.value for visitor in roles.values() for cookie in visitor.cookies.jar}
    assert len(tokens) >= 9 and min(map(len, tokens)) >= 32
    for secret in (*tokens, site.server.env["ANTHROPIC_API_KEY"]):
        assert secret.encode() not in stored + sent + "".join(site.server.log).encode()


def test_a_link_becomes_a_cookie_that_scripts_cannot_read(serve):
    site = serve()
    token, visitor = site.project.invite("Ann"), site.visitor()
    response = visitor.get(f"/r/{token}")
    assert token not in response.headers["location"]
    assert {"HttpOnly", "SameSite=lax"} <= set(response.headers["set-cookie"].split("; "))
    assert "Secure" in visitor.get(f"/r/{token}", headers={"x-forwarded-proto": "https"}).headers["set-cookie"]
    assert "HttpOnly" in site.visitor(site.panel_link()).act("join").headers["set-cookie"]


def test_a_preview_of_a_link_changes_nothing(serve):
    site = serve()
    tokens = [site.project.invite("Ann"), site.panel_link(participants=1), access.issue(site.db, access.OWNER)]
    before = site.db.value("pragma data_version")
    for token in tokens:
        assert site.visitor().head(f"/r/{token}", follow_redirects=True).status_code == 200
        site.visitor(token, pid="robot")
    assert site.db.value("pragma data_version") == before
    assert site.visitor(tokens[1]).join().sync()["state"] == "rating"


def test_one_browser_holds_several_links_at_once(serve):
    site = serve()
    browser = site.owner()
    seats = [browser.seat, browser.follow(site.project.invite("Ann")).seat, browser.follow(site.panel_link()).seat]
    browser.join()
    for browser.seat in seats:
        browser.rate({"correct": "pass"})
    roles = {rater.id: rater.role for rater in site.raters()}
    assert [roles[rating.deal.rater_id] for rating in site.ratings()] == ["owner", "reviewer", "panellist"]
    assert status(browser, "GET", "/_stcore/health") == 200


def test_a_new_invitation_ends_the_old_one_at_once(serve):
    site = serve()
    token = site.project.invite("Ann")
    old = site.visitor(token)
    deal = old.sync()["held"][0]
    new = site.reviewer("Ann")
    rating = {"id": "a", "deal": deal, "answers": {"correct": "pass"}}
    assert (old.act("sync", ratings=[rating]).status_code, status(old, "GET", f"/r/{token}")) == (401, 403)
    assert site.ratings() == []
    assert (new.seat, new.sync(rating)["saved"]) == (old.seat, ["a"])  # so an outbox survives a new link


def test_a_revoked_panel_link_keeps_out_all_but_those_who_have_joined(serve):
    site = serve()
    link = panels.token(site.db, pool := site.panel())
    inside, outside, claiming = site.visitor(link, pid="p1").join(), site.visitor(link), site.visitor(link, pid="p1")
    panels.revoke_links(site.db, pool)
    assert (outside.act("join").status_code, claiming.act("sync").status_code) == (401, 401)
    inside.rate({"correct": "pass"})


def test_a_new_owner_s_link_ends_the_old_one_and_its_open_websocket(serve):
    site = serve(answers(2))
    old = site.owner()
    printed = site.server.owner_link
    with socket_of(old) as socket:
        draw(socket)
        site.server.owner_link = cli("owner-link", "--db", site.project.path).stdout.strip()
        with pytest.raises(ConnectionClosed):
            draw(socket)
    assert (status(old, "GET", "/"), status(old, "GET", printed), old.act("sync").status_code) == (401, 403, 401)
    assert status(site.visitor(site.server.owner_link.rpartition("/")[2]), "GET", "/") == 200
