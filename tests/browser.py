"""Chromium. With CHESSMARRO_SCREENSHOTS=FOLDER it saves each page at desktop and phone size."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = {"width": 1200, "height": 760}, {"width": 375, "height": 740}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a page as a new visitor. Any script error, or request to another host, fails the test."""
    faults = []

    def visit(url, **options):
        page = browser.new_context(viewport=DESKTOP, **options).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on(
            "request", lambda sent: re.match("http(?!://127.0.0.1:)", sent.url) and faults.append(sent.url)
        )
        page.goto(url)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert not faults


def look(page, name):
    """Checks that the page fits a phone."""
    for size, label in [(PHONE, "phone"), (DESKTOP, "desktop")]:
        page.set_viewport_size(size)
        page.wait_for_timeout(150)
        if folder := os.environ.get("CHESSMARRO_SCREENSHOTS"):
            page.wait_for_timeout(500)
            page.screenshot(path=Path(folder, f"{name}-{label}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).click()
    # A tab's page comes a moment after the click, and the page that is being left may have the same fields.
    tab = page.get_by_role("navigation").get_by_role("link", name=name, exact=True)
    if tab.count():
        expect(tab).to_have_attribute("aria-current", "page")


def drag(page, uci):
    """On a board with White below."""
    board = page.locator("cg-board").first
    board.scroll_into_view_if_needed()
    box = board.bounding_box()
    for square, action in [(uci[:2], page.mouse.down), (uci[2:], page.mouse.up)]:
        file, rank = "abcdefgh".index(square[0]), int(square[1])
        page.mouse.move(
            box["x"] + (file + 0.5) * box["width"] / 8, box["y"] + (8.5 - rank) * box["height"] / 8, steps=4
        )
        action()
    # The board tells the page of a move from a timer, which fires before this longer one.
    page.evaluate("new Promise((done) => setTimeout(done, 10))")


def type_move(page, text):
    page.get_by_label("Type a move").fill(text)
    expect(page.get_by_role("button", name="Move", exact=True)).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Type a move")).to_have_value("")


def join(page, nickname):
    page.get_by_label("Nickname").fill(nickname)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation")).to_be_visible()


def seat(page, color, model):
    page.get_by_label(re.compile(f"^{color}")).and_(page.locator("select")).select_option(model)


def load(page, text):
    page.get_by_label("FEN or PGN").fill(text)
    press(page, "Load")


def exported(page, button="Export PGN"):
    with page.expect_download() as saved:
        press(page, button)
    return saved.value.path().read_text()
