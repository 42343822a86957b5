import re

import pytest
from playwright.sync_api import expect

from tests.harness import BETTER, ROOT, Server, answers

PAGES = re.findall(r'\("(\w+)", "([A-Z][\w ]+)", "\w+"\)', (ROOT / "evalui/ui/main.py").read_text(encoding="utf-8"))
EVALS = {
    "bare": {"cases": [{"input": "q"}]},
    "pairs": {"cases": answers(3), "outputs": {"a": answers(3), "b": answers(3, output="=1+1")}, "rubric": [BETTER]},
}


@pytest.mark.parametrize("kind", EVALS)
def test_every_page_draws_and_offers_no_unguarded_csv(project, browser, kind):
    project.run(**EVALS[kind])
    with Server(project.path) as server, browser.new_context(viewport={"width": 1366, "height": 900}) as context:
        page, hidden = context.new_page(), 0
        page.goto(server.owner_link)
        for name, title in PAGES[1:]:
            page.get_by_test_id("stSidebarNav").get_by_role("link", name=re.compile(f"{title}$")).click()
            page.wait_for_url(f"**/{name}*")
            page.wait_for_timeout(300)
            expect(page.get_by_test_id("stApp")).to_have_attribute(
                "data-test-script-state", "notRunning", timeout=60_000
            )
            assert not page.locator(".st-key-crash").count(), "".join(server.log)
            if name == "cases":
                page.get_by_test_id("stDataFrame").hover()
                button = page.locator('[aria-label^="Download as CSV"]')
                hidden += button.count()
                expect(button).to_be_hidden()
    assert (len(PAGES), hidden) == (16, 1)
    assert "Traceback" not in "".join(server.log)
