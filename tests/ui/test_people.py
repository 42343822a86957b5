import hashlib
import json
import re
import socket
import socketserver
import threading
import time
import zipfile
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from evalui.errors import EvaluiError
from evalui.review import access, panels, team
from evalui.store import gold, people, ratings
from evalui.ui.panel_form import intake_of
from tests.harness import BETTER, CORRECT, Project, Rater, Server, answers

PATIENCE = 60_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Each test adds an eval of its own."""
    project = Project(tmp_path_factory.mktemp("people"))
    with Server(project.path, env={"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}) as server:
        yield project, server
    project.db.close()


@pytest.fixture
def page(browser, served):
    with browser.new_context(viewport={"width": 1366, "height": 768}, timezone_id="Asia/Yekaterinburg") as context:
        context.set_default_timeout(PATIENCE)
        context.request.get(served[1].owner_link, max_redirects=0)
        yield context.new_page()
    assert "Traceback" not in "".join(served[1].log)


@pytest.fixture
def behind_a_proxy(served):
    """The server's address under /evalui/, which a proxy takes off each request."""

    def pass_on(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(re.sub(rb"^(GET|POST|PUT) /evalui/", rb"\1 /", data))
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", served[1].port)) as server:
                threading.Thread(target=pass_on, args=(self.request, server), daemon=True).start()
                pass_on(server, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_address[1]}/evalui"
        proxy.shutdown()


def settled(page):
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_attached()
    expect(page.locator("[data-stale=true]")).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name).click()


def choose(page, label, option):
    settled(page)
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()  # a scroll closes the list
    box.hover()
    box.fill(option)
    page.get_by_role("option", name=option).click()


def download(page, name):
    settled(page)
    press(page, name)
    with page.expect_download() as started:
        page.get_by_test_id("stDownloadButton").get_by_role("button").click()
    return started.value.path()


def panellist(project, pool, **intake):
    return Rater(project, access.check(project.db, panels.join(project.db, pool, intake, None)).rater_id)


def token_in(page):
    return page.get_by_test_id("stCode").first.inner_text().strip().rpartition("/")[2]


def test_the_owner_rates_by_keyboard_under_a_sub_path(served, page, behind_a_proxy):
    project = served[0].run(answers(2), name="review", rubric=[CORRECT])
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(f"{behind_a_proxy}/review?eval=review")
    expect(page.get_by_role("button", name="Submit")).to_be_in_viewport(ratio=1)
    for key, left in (("1", "2 left"), ("2", "1 left")):
        expect(page.locator(".counts")).to_contain_text(left)
        expect(page.get_by_role("button", name="Submit")).to_be_visible()
        page.keyboard.press(key)
        page.keyboard.press("Enter")
    expect(page.locator("[data-stage=done]")).to_be_visible()
    expect(page.locator(".mark")).to_have_attribute("data-status", "saved")
    assert [[*r.answers.values()] for r in ratings.counted(project.db, project.saved.pool)] == [["pass"], ["fail"]]
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open in its own tab").click()
    expect(opened.value.locator("[data-stage=done]")).to_be_visible()
    assert [url for url in [*asked, opened.value.url] if url.startswith("http") and "/evalui/" not in url] == []


def test_the_screen_survives_a_change_of_theme_while_it_loads(served, page):
    served[0].run(answers(1), name="slow", rubric=[CORRECT])
    held = []
    page.route("**/static/screen.js", lambda route: held.append(route))
    with page.expect_request("**/static/screen.js"):
        page.goto(f"{served[1].url}/review?eval=slow")
    page.emulate_media(color_scheme="dark")
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")
    held[0].continue_()
    expect(page.get_by_text("Answer 0")).to_be_visible()


def test_inviting_reissuing_revoking_and_excluding(served, page):
    project, server = served
    db, saved, name = project.db, project.run(answers(3), name="team", rubric=[CORRECT]).saved, "Анна *K* :smile:"
    page.goto(f"{server.url}/team?eval=team")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_text("Lead", exact=True).click()
    press(page, "Invite")
    expect(page.get_by_text("Send this link to Анна *K* :")).to_be_visible()
    expect(page.get_by_text("opens only on this computer")).to_be_visible()
    first, rater = token_in(page), team.named(db, saved, name)
    assert access.check(db, first).rater_id == rater.id and rater.role == "lead"

    page.get_by_text("Give a public address").click()
    page.get_by_role("textbox", name="Public address").fill("https://example.org/evalui/")
    press(page, "Remember it")
    expect(page.get_by_test_id("stCode")).to_have_text(f"https://example.org/evalui/r/{first}")
    expect(page.get_by_text("opens only on this computer")).to_have_count(0)
    access.remember_address(db, "")

    choose(page, "Manage", name)
    press(page, "Make a new link")
    expect(page.get_by_test_id("stCode")).not_to_contain_text(first)
    second = token_in(page)
    assert access.check(db, first) is None and access.check(db, second)
    Rater(project, rater.id).rate({"correct": "pass"})
    for button, said, counting in (("Exclude", "no longer count", 0), ("Bring back", "count again", 3)):
        press(page, button)
        expect(page.get_by_text(said)).to_be_visible()
        assert len(list(ratings.counted(db, saved.pool))) == counting
    press(page, "Revoke the link")
    expect(page.get_by_text("no longer works")).to_be_visible()
    assert access.check(db, second) is None


def test_a_panel_from_the_form_to_the_projector(served, page):
    project, server = served
    db, saved = project.db, project.run(answers(3), name="panel", rubric=[CORRECT]).saved
    page.goto(f"{server.url}/panels?eval=panel")
    page.get_by_role("textbox", name="Name").fill("Room")
    page.get_by_role("textbox", name="Intake questions").fill("Age\nYoung, or nearly\nOld")
    page.get_by_test_id("stDateTimeInput").get_by_role("spinbutton").first.click()
    year = time.gmtime().tm_year + 1
    page.keyboard.type(f"{year}03011830")
    page.get_by_role("textbox", name="Name").click()
    press(page, "Open the panel")
    expect(page.get_by_alt_text("QR code")).to_be_visible()
    pool, link = panels.named(db, saved, "Room"), token_in(page)
    assert pool.settings.closes == datetime(year, 3, 1, 18, 30, tzinfo=ZoneInfo("Asia/Yekaterinburg")).timestamp()
    assert pool.settings.intake[0].options == ["Young, or nearly", "Old"]
    assert access.check(db, link) == ("panel", pool.id, None)

    for answer in ("pass", "pass", "fail"):
        panellist(project, pool).rate({"correct": answer})
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["3", "3", "9"])
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert people.pool(db, pool.id).state == "paused"
    settled(page)
    press(page, "Rehearse")
    rehearsal = page.get_by_role("dialog").get_by_test_id("stCode").inner_text().strip().rpartition("/")[2]
    assert access.check(db, rehearsal) == ("rehearsal", pool.id, None)
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    press(page, "Revoke links")
    press(page, "Revoke and make a new link")
    expect(page.get_by_test_id("stCode")).not_to_contain_text(link)
    assert access.check(db, link) is None and access.check(db, token_in(page))

    page.goto(page.get_by_role("link", name="Projector view").evaluate("link => link.href"))
    expect(page.get_by_text("Joined: 3")).to_be_visible()
    expect(page.get_by_text("67%")).to_have_count(0)
    page.get_by_text("Show the results").click()
    expect(page.locator(".ranking b")).to_have_text("67%")
    panels.set_state(db, pool, "open")
    panellist(project, pool).rate({"correct": "pass"})
    expect(page.locator(".ranking b")).to_have_text("75%")


def test_the_projector_speaks_the_language_of_the_panel(served, page):
    project, server = served
    project.run(answers(2), name="russian", rubric=[CORRECT | {"question": "Ответ верный?"}]).panel("Зал")
    pool = panels.named(project.db, project.saved, "Зал")
    for answer in ("pass", "fail"):
        panellist(project, pool).rate({"correct": answer})
    page.goto(f"{server.url}/panels?eval=russian&projector={pool.id}")
    expect(page.get_by_text("Участников: 2")).to_be_visible()
    page.get_by_text("Показать результаты").click()
    expect(page.get_by_text("Доля зачётов", exact=True)).to_be_visible()
    assert set(re.findall("[A-Za-z]+", page.get_by_test_id("stMain").inner_text())) == {"imported"}


def test_five_systems_are_ranked_on_the_projector_and_told_apart_when_split(served, page):
    project, server = Project(served[0].folder), served[1]
    names = [f"a-long-model-name-{n}" for n in range(5)]
    outputs = {name: [{"id": "c", "output": f"Quality {n}"}] for n, name in enumerate(names)}
    project.run([{"id": "c", "input": "Ask"}], outputs, name="five", rubric=[BETTER | {"question": "Best <i>one?"}])
    project.panel("Hall", intake=[{"question": "Age", "options": ["Young", "Old"]}])
    pool = panels.named(project.db, project.saved, "Hall")

    def prefer_quality(rater, count):
        for _ in range(count):
            deal = rater.sync().held[0]
            left, right = rater.item(deal).texts[:: -1 if deal.flipped else 1]
            rater.submit(deal, {"better": "first" if left > right else "second"})

    early = panellist(project, pool, Age="Young")
    prefer_quality(early, 4)
    page.goto(f"{server.url}/panels?eval=five&projector={pool.id}")
    page.get_by_text("Show the results").click()
    expect(page.get_by_role("heading", name="Best <i>one?")).to_be_visible()
    expect(page.get_by_role("row").filter(has_text="against")).to_contain_text(["Too few answers"] * 4)
    prefer_quality(early, 6)
    prefer_quality(panellist(project, pool, Age="Old"), 10)
    expect(page.locator(".ranking b")).to_have_text(["100%", "75%", "50%", "25%", "0%"])
    expect(page.locator(".ranking td:first-child")).to_have_text(["", *reversed(names)])
    expect(page.get_by_text("the order may be chance")).to_be_in_viewport(ratio=1)

    page.goto(f"{server.url}/panels?eval=five")
    page.get_by_role("tab", name="Results").click()
    choose(page, "Split by", "Age")
    for group in ("Young", "Old"):
        expect(page.locator(".vega-embed")).to_contain_text(f"{group} · {names[0]} against {names[1]} (1)")
    project.db.close()


def test_gold_is_frozen_and_downloaded_and_a_refusal_gives_its_reason(served, page):
    project, server = served
    cases = [*answers(2), {"id": "long", "input": "Вопрос", "output": "я" * 40_000}]
    project.run(cases, name="out", rubric=[CORRECT], review={"raters": 2})
    project.rater("Ann").rate({"correct": "pass"})
    project.rater("Bo").rate(lambda item: {"correct": "fail" if item.case.key == "c1" else "pass"})
    page.goto(f"{server.url}/export?eval=out")
    expect(page.get_by_test_id("stMetricValue")).to_have_text(["2", "1", "0"])
    press(page, "Freeze")
    expect(page.get_by_text("Froze 2 records")).to_be_visible()
    expect(page.get_by_text("This version never changes")).to_be_visible()
    written = download(page, "Export the gold set").read_bytes()
    assert hashlib.sha256(written).hexdigest() == gold.frozen(project.db, project.saved.id)[0].hash
    assert [json.loads(line)["id"] for line in written.splitlines()] == ["c0", "long"]
    expect(page.get_by_text("Left out: 1 disputed".replace(":", ":\u2060"))).to_be_visible()

    choose(page, "Format", "Excel")
    expect(page.get_by_text("Wrote 2 rows")).to_have_count(0)
    settled(page)
    press(page, "Export the gold set")
    expect(page.get_by_text("32,767 characters")).to_be_visible()
    page.get_by_text("Dataset folder").click()
    expect(page.get_by_role("combobox", name="Format")).to_be_disabled()
    with zipfile.ZipFile(download(page, "Export the gold set")) as folder:
        assert b"Version v1" in folder.read("README.md")

    choose(page, "Version", "As it stands now")
    expect(page.get_by_label("Name of a version")).to_have_value("v2")
    press(page, "Settle the disputes")
    expect(page.get_by_text("Answer 1")).to_be_visible()
    page.keyboard.press("1")
    page.keyboard.press("Enter")
    expect(page.locator(".mark")).to_have_attribute("data-status", "saved")
    expect(page.locator("[data-stage=settled]")).to_be_visible()
    page.get_by_role("link", name="Export").click()
    page.get_by_role("tab", name="Versions").click()
    press(page, "Show what changed")
    expect(page.get_by_text("1 added, 0 changed, 0 removed")).to_be_visible()
    page.get_by_role("tab", name="Ratings, results and report").click()
    expect(page.get_by_text("With inputs and outputs")).to_be_visible()
    assert download(page, "Export the ratings").read_text(encoding="utf-8-sig").count(",human,") == 7
    assert b"<html" in download(page, "Export the report").read_bytes()


def test_intake_questions_as_people_type_them():
    typed = "\r\n Age \r\nYoung\r\nOld\r\nOld\r\n \r\n\r\nГород\nМосква\nДругой\n\n"
    assert intake_of(typed) == [
        {"question": "Age", "options": ["Young", "Old"]},
        {"question": "Город", "options": ["Москва", "Другой"]},
    ]
    assert intake_of(" ") == []
    with pytest.raises(EvaluiError, match='"Age: young, old" needs two options'):
        intake_of("Age: young, old")
