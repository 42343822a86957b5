"""The two ways to HTTPS that docs/serving.md describes, with its own nginx block, in a real browser."""

import re
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager

import httpx2
import pytest
from playwright.sync_api import expect

from evalui.review import access
from evalui.workspace import Workspace
from tests.harness import CORRECT, ROOT, Server, answers, free_port
from tests.visitors import PATIENCE, wait_until

SOON = {"timeout": PATIENCE * 1000 / 2}
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log access.log;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    server { listen 127.0.0.1:PORT ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem; LOCATION }
}
"""


@pytest.fixture
def certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run([*command.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True)
    return tmp_path / "cert.pem", tmp_path / "key.pem"


@contextmanager
def nginx(folder, port, behind):
    location = re.search(r"```nginx(.*?)```", (ROOT / "docs/serving.md").read_text(encoding="utf-8"), re.S)[1]
    config = NGINX.replace("PORT", str(port)).replace("LOCATION", location.replace("8501", str(behind)))
    (folder / "nginx.conf").write_text(config, encoding="utf-8")

    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
        try:
            wait_until(listening)
            yield
        finally:
            process.terminate()


def use_everything(browser, project, owner_link, base):
    """As owner, reviewer and panellist in one browser. Returns its cookies."""
    with browser.new_context(ignore_https_errors=True, locale="en-GB") as context:
        context.set_default_timeout(SOON["timeout"])
        addresses, violations = [], []
        context.on("request", lambda request: addresses.append(request.url))
        context.on("console", lambda message: "Content Security" in message.text and violations.append(message.text))
        page = context.new_page()

        def rate():
            before = len(Workspace(project.path).ratings())
            page.locator("[data-deal]").wait_for()
            with page.expect_response(lambda reply: reply.url.endswith("/sync") and reply.json()["saved"]):
                page.keyboard.press("1")
                page.keyboard.press("Enter")
            assert len(Workspace(project.path).ratings()) == before + 1

        page.goto(owner_link)
        page.get_by_test_id("stSidebarNav").get_by_role("link", name="Review").click()
        rate()

        page.goto(f"{base}/workspace/")
        page.get_by_role("button", name="Make a backup").click()
        with page.expect_download() as download:
            page.get_by_test_id("stDownloadButton").get_by_role("button").click()
        assert len(Workspace(shutil.copy(download.value.path(), project.folder / "copy.db")).ratings()) == 1

        page.goto(f"{base}/new")
        with page.expect_response(lambda reply: "upload_file" in reply.url) as upload:
            page.locator("input[type=file]").first.set_input_files(project.folder / "cases.jsonl")
        assert upload.value.ok

        page.goto(access.link(project.db, project.invite("Ann")))
        rate()

        page.goto(access.link(project.db, project.panel(items=1)))
        page.get_by_role("button", name="Agree and start").click()
        rate()
        page.reload()
        expect(page.get_by_text(project.db.value("select code from raters where role = 'panellist'"))).to_be_visible(
            **SOON
        )

        assert [url for url in addresses if not url.startswith((f"{base}/", "blob:", "data:"))] == violations == []
        return [cookie for cookie in context.cookies() if cookie["name"].startswith("evalui-")]


def test_with_a_certificate_of_one_s_own(browser, project, certificate):
    project.run(answers(20), rubric=[CORRECT])
    with Server(project.path, "--cert", certificate[0], "--key", certificate[1]) as server:
        trusting = ssl.create_default_context(cafile=certificate[0])
        assert httpx2.get(server.owner_link, verify=trusting, trust_env=False, timeout=PATIENCE).status_code == 303
        cookies = use_everything(browser, project, server.owner_link, f"https://127.0.0.1:{server.port}")
    assert [(cookie["secure"], cookie["httpOnly"]) for cookie in cookies] == [(True, True)] * 4


@pytest.mark.skipif(not shutil.which("nginx"), reason="needs nginx")
def test_behind_nginx_under_a_path(browser, project, certificate):
    project.run(answers(20), rubric=[CORRECT])
    base = f"https://127.0.0.1:{(port := free_port())}/evalui"
    with Server(project.path, "--url", base) as server, nginx(project.folder, port, server.port):
        wait_until(lambda: base in "".join(server.log))
        cookies = use_everything(browser, project, re.search(f"{base}/r/\\S+", "".join(server.log))[0], base)
    assert [(cookie["secure"], cookie["path"][:8]) for cookie in cookies] == [(True, "/evalui/")] * 4
    assert "/r/" not in "".join(log.read_text(encoding="utf-8") for log in project.folder.glob("*.log"))
