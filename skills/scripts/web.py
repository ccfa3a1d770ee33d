"""Try a web page in a headless browser."""

import re
import time
from contextlib import suppress
from functools import reduce

from playwright.sync_api import Error, Locator, Page, sync_playwright

from . import libraries
from .files import InputError, existing, output, pair

WAIT = 5  # seconds, for a server to start and for each step
FLAWS = """() => [
  document.body && document.documentElement.scrollWidth > innerWidth && `the page scrolls sideways at ${innerWidth}px`,
  /\\bTODO\\b/.test(document.title + " " + document.body?.innerText) && "the page still says TODO",
  ...[...document.querySelectorAll("img:not([alt])")].map(image => `the image ${image.src} has no alt text`),
].filter(Boolean)"""


def check(url: str, *steps: str, out: str = "", width: int = 1280, dark: bool = False) -> None:
    """Open an address or a file, do the steps, and print what the page shows and what went wrong."""
    problems: list[str] = []
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=libraries.browser())
        except Error as error:
            if "Executable doesn't exist" in error.message:
                raise libraries.missing("web", "a browser") from error
            raise InputError(f"the browser did not start: {error.message[:1500]}") from error
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme="dark" if dark else "light")
        page.set_default_timeout(WAIT * 1000)
        watch(page, problems)
        visit(page, url)
        for step in steps:
            try:
                perform(page, step)
            except Error as error:
                problems.append(f"the step {step!r} failed: {error.message.splitlines()[0]}")
                break
            print(f"ok: {step}")
        with suppress(Error):  # some pages never go quiet
            page.wait_for_load_state("networkidle")
        print(f"[page: {page.title()}]\n{page.locator(':root').aria_snapshot()[:4000]}")
        problems += page.evaluate(FLAWS)
        if out:
            with output(out, ".png") as path:
                picture = page.locator("svg:root")
                path.write_bytes(picture.screenshot() if picture.count() else page.screenshot(full_page=True))
    if problems:
        raise InputError("the page has problems:\n- " + "\n- ".join(list(dict.fromkeys(problems))[:20]))
    print("No problems found.")


def watch(page: Page, problems: list[str]) -> None:
    def note(problem: str, url: str = "") -> None:
        if not url.endswith("/favicon.ico"):  # the browser asks for it unbidden
            problems.append(f"{problem[:300]} {url}".strip())

    page.on("pageerror", lambda error: note(f"uncaught {error.name}: {error.message}"))
    page.on("console", lambda line: note(line.text, line.location["url"]) if line.type == "error" else None)
    page.on("dialog", lambda dialog: dialog.accept())


def visit(page: Page, url: str) -> None:
    if re.match(r"(localhost|127\.0\.0\.1)\b", url):
        url = f"http://{url}"
    elif "://" not in url:
        url = existing(url).resolve().as_uri()
    deadline = time.monotonic() + WAIT
    while True:
        try:
            page.goto(url, timeout=30_000)
        except Error as error:
            if time.monotonic() > deadline or not re.search("REFUSED|interrupted", error.message):
                reason = error.message.splitlines()[0]
                raise InputError(f"{reason}. Start the server with background: true, and check its port.") from error
            time.sleep(0.25)
        else:
            return


def perform(page: Page, step: str) -> None:
    verb, _, subject = (part.strip() for part in step.partition(":"))
    if verb == "click":
        button = page.get_by_role("button", name=subject).or_(page.get_by_role("link", name=subject))
        find(page, subject, button, page.get_by_label(subject), page.get_by_text(subject)).click()
    elif verb == "fill":
        name, value = pair(subject)
        field = find(page, name, page.get_by_label(name), page.get_by_placeholder(name))
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(value)
    elif verb == "press":
        page.keyboard.press(subject)
    elif verb in ("see", "gone"):
        shown = page.get_by_text(subject).locator("visible=true").first
        shown.wait_for(state="visible" if verb == "see" else "hidden")
    else:
        raise InputError(f"{step!r} is no step. Use click:TEXT, fill:LABEL=VALUE, press:KEY, see:TEXT or gone:TEXT.")


def find(page: Page, name: str, *ways: Locator) -> Locator:
    """Return the element that a CSS selector names, or else that the first successful way finds."""
    if name.startswith(("#", ".")):
        return page.locator(name).first
    visible = [way.locator("visible=true") for way in ways]
    reduce(Locator.or_, visible).first.wait_for()
    found = next((way for way in visible if way.count()), visible[0])
    exact = found.and_(page.get_by_text(name, exact=True).or_(page.get_by_label(name, exact=True)))
    return (exact if exact.count() else found).first


ACTIONS = [check]
