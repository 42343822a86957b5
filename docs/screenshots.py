"""Takes the pictures in docs/images from the demo. Run: python -m docs.screenshots"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.harness import Server, cli

IMAGES = Path(__file__).parent / "images"
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 760}
NO_MODEL = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        workspace = Path(folder, "demo.db")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def link(*command):
            return cli(*command, "--db", workspace, "--eval", "support").stdout.strip()

        with Server(workspace, command="demo", env=NO_MODEL) as server:
            page = browser.new_page(viewport=LAPTOP)
            page.goto(server.owner_link)
            page.locator(".vega-embed").first.wait_for()
            page.wait_for_timeout(2000)
            page.screenshot(path=IMAGES / "overview.png")

            page.goto(link("invite", "reviewer"))
            page.locator("[data-output]").wait_for()
            page.keyboard.press("1", delay=200)
            page.screenshot(path=IMAGES / "rating.png")

            phone = browser.new_page(viewport=PHONE, is_mobile=True, has_touch=True)
            phone.goto(link("panel", "Support answers", "--criterion", "helpful"))
            phone.locator("[data-stage=join] button").last.click()
            phone.locator("[data-output]").wait_for()
            phone.screenshot(path=IMAGES / "panel.png")


if __name__ == "__main__":
    main()
