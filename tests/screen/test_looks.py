"""What fits, what a screen reader gets, and a panellist's way through on a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from evalui.review import panels
from tests.screen.conftest import CLARITY, CORRECT, numbered, press, showing

PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}


def findings(page):
    return [(found["id"], found["nodes"][0]["html"]) for found in Axe().run(page).response["violations"]]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_long_item_fits_a_laptop_and_passes_axe(review, scheme):
    long = "Some **words** to read.\n\n" * 200
    case = {"id": "1", "input": long, "output": long + "The end.", "expected": long}
    rubric = [CORRECT, CLARITY, CLARITY | {"name": "tone"}]
    _, page = review([case], rubric=rubric, review={"guidelines": "Be fair."}, color_scheme=scheme)
    for name in ("Input", "Output", "Expected answer"):
        expect(page.get_by_role("region", name=name)).to_be_in_viewport(ratio=0.99)
    for control in (*page.get_by_role("group").filter(has=page.locator("h2")).all(), page.get_by_label("Comment")):
        expect(control).to_be_in_viewport(ratio=0.99)
    press(page, "2 4 End")
    expect(page.get_by_text("The end.")).to_be_in_viewport()
    assert findings(page) == []
    press(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Be fair.")
    assert findings(page) == []


def test_a_panellist_joins_rates_returns_and_withdraws(serve, visit):
    site = serve(numbered(5), rubric=[CLARITY])
    link = site.panel(items=2, welcome="Two minutes.", intake=[{"question": "Age?", "options": ["Young", "Old"]}])
    page = visit(f"{link}?pid=P7", **PHONE)
    page.get_by_label("Old").tap()
    expect(page.get_by_text("Two minutes.")).to_be_visible()
    assert findings(page) == []
    sizes = page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")
    assert 10_000 < sum(sizes) < 60_000
    page.get_by_role("button", name="Agree and start").tap()

    for done in range(2):
        showing(page)
        expect(page.get_by_text(f"{done} done")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert all(button.bounding_box()["height"] >= 44 for button in page.get_by_role("button").all())
        page.get_by_role("button", name="Effortless").tap()
        page.get_by_role("button", name="Submit").tap()
        expect(page.get_by_text("Saved")).to_be_visible()
        page.goto(f"{link}?pid=P7")
    [person] = site.raters()
    assert (person.participant, person.intake, len(site.ratings())) == ("P7", {"Age?": "Old"}, 2)
    expect(page.get_by_text(person.code)).to_be_visible()

    page.get_by_role("button", name="Withdraw").tap()
    page.get_by_role("button", name="Delete my ratings").tap()
    expect(page.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    assert (len(site.ratings()), page.evaluate("localStorage.length")) == (0, 0)


def test_a_paused_panel_keeps_the_item_in_hand_and_goes_on_by_itself(serve, visit):
    site = serve(numbered(5), rubric=[CORRECT])
    page = visit(site.panel(items=3), **PHONE)
    page.get_by_role("button", name="Agree and start").tap()
    showing(page)
    pool = panels.named(site.db, site.saved, "panel")
    panels.set_state(site.db, pool, "paused")
    press(page, "1 Enter")
    expect(page.get_by_role("alert").first).to_contain_text("The panel is paused")
    press(page, "2 Enter")
    expect(page.get_by_role("heading", name="The panel is paused")).to_be_visible()
    panels.set_state(site.db, pool, "open")
    assert showing(page) not in site.answers()
    assert len(site.answers()) == 2


def test_an_empty_queue_is_not_all_done_and_leads_a_lead_to_the_disputes(serve, visit):
    site = serve(numbered(1), rubric=[CORRECT], review={"raters": 2})
    site.project.rater("Ann").rate({"correct": "pass"})
    site.project.rater("Bob").rate({"correct": "fail"})
    expect(visit(site.invite("Cy")).get_by_role("heading", name="Nothing for you to rate")).to_be_visible()
    page = visit(site.invite("Lee", lead=True))
    page.get_by_role("button", name="Go to the disputed items").click()
    expect(page.get_by_role("region", name="Votes")).to_contain_text("Bob")


def test_the_exact_text_hides_no_character_that_the_formatted_one_names(review):
    _, page = review([{"input": "Q", "output": "a\u3164b\U000e0101c\u034fd\u200be\x07 ❤️ 👩‍👧"}])
    names = page.locator(".unseen").all_inner_texts()
    assert len(names) == 5
    press(page, "t")
    assert [mark.get_attribute("data-name") for mark in page.locator(".unseen").all()] == names


MOUNT_PREVIEW = """async (card) => {
    const { mount } = await import(new URL("../../static/screen.js", location.href));
    const [box, host] = ["input", "div"].map((tag) => document.body.appendChild(document.createElement(tag)));
    mount(document.body, { preview: { cards: [], setup: {} } })();
    box.focus();
    window.hostKeys = [];
    document.addEventListener("keydown", (event) => hostKeys.push(event.key));
    mount(host.attachShadow({ mode: "open" }), { embedded: true, preview: { cards: [card], setup: {} } });
}"""


def test_a_preview_takes_keys_only_once_clicked_and_saves_nothing(serve, visit):
    page = visit("about:blank")
    with page.expect_response("**/sync") as first:
        page.goto(serve(numbered(1)).invite("Ann"))
    showing(page)
    page.evaluate(MOUNT_PREVIEW, first.value.json()["cards"][0])
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    passed = page.get_by_role("button", name="Pass")
    expect(passed).to_be_visible()
    press(page, "1")
    expect(page.locator("input")).to_have_value("1")
    passed.click()
    press(page, "4 r")
    expect(page.locator(".option[aria-pressed=true]")).to_have_count(2)
    press(page, "Enter")
    expect(page.locator(".option[aria-pressed=true]")).to_have_count(0)
    assert (page.evaluate("hostKeys"), sent, page.evaluate("localStorage.length")) == (["1"], [], 0)
