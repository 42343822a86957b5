"""Timing the owner's pages in Chromium."""

import time

from playwright.sync_api import Page

from benchmarks.browser import PATIENCE_MS

LINKS = "[data-testid=stSidebarNavLink]"
AWAITED = {"Review": "[data-output]"}  # what a page fetches for itself after its script has ended
# Drawn: the script has ended, no placeholder or element of the last page is left, and a frame has followed.
DRAWN = """() => document.querySelector("[data-test-script-state=notRunning] [data-testid=stSidebarNavLink]")
  && !document.querySelector("[data-testid=stMain] :is([data-testid=stSkeleton], [data-stale=true])")"""
CLICK = f"""async (link, awaited) => {{
  const app = document.querySelector("[data-test-script-state]"), start = performance.now();
  await new Promise((ran, fail) => {{
    setTimeout(fail, {PATIENCE_MS}, "The click started nothing.");
    new MutationObserver(ran).observe(app, {{attributeFilter: ["data-test-script-state"]}});
    link.click();
  }});
  const roots = () => [document, ...[...document.querySelectorAll("[data-testid=stMain] *")].map(e => e.shadowRoot)];
  const drawn = () => ({DRAWN})() && (!awaited || roots().some(root => root?.querySelector(awaited)));
  do await new Promise(requestAnimationFrame); while (!drawn() && performance.now() - start < {PATIENCE_MS});
  if (!drawn()) throw new Error("The page was never drawn.");
  await new Promise(painted => setTimeout(painted));
  return (performance.now() - start) / 1000;
}}"""


def check(page: Page) -> None:
    for fault in page.locator(".st-key-crash").all_inner_texts():
        raise RuntimeError(f"The page failed: {fault}")


def enter(page: Page, owner_link: str) -> float:
    """Seconds from following the link, with nothing cached, to the first page drawn."""
    start = time.perf_counter()
    page.goto(owner_link)
    page.wait_for_function(DRAWN)
    return time.perf_counter() - start


def titles(page: Page) -> list[str]:
    return [text.splitlines()[-1] for text in page.locator(LINKS).all_inner_texts()]


def visit(page: Page, title: str) -> float:
    """Seconds from a click in the menu to the page drawn."""
    seconds = page.locator(LINKS).nth(titles(page).index(title)).evaluate(CLICK, AWAITED.get(title))
    check(page)
    return seconds
