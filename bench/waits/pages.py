"""The classroom's pages in Chromium, each on a first visit, until its content shows."""

import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from playwright.sync_api import Browser, Page, StorageState, sync_playwright

from .classroom import STUDENT, classroom_of
from .inputs import Inputs, counted
from .references import REPEATS, Reference, References, Row, Timing

PIECE = "cg-board piece"
#: By name, its address and what shows that it has loaded. `{scenarios}` and `{exercises}` stand for the first's id.
PAGES = {
    "scenarios": ("scenarios", f".tile {PIECE}"),
    "a scenario": ("scenarios/{scenarios}", PIECE),
    "a new scenario": ("scenarios/new", "cg-board"),
    "exercises": ("exercises", f".tile {PIECE}"),
    "an exercise": ("exercises/{exercises}", PIECE),
    "a new exercise": ("exercises/new", "cg-board"),
    "editing an exercise": ("exercises/{exercises}/edit", PIECE),
    "profile": (f"profile/{STUDENT}", ".card h1"),
    "play": ("play", PIECE),
    "review": ("review", PIECE),
    "inside": ("inside", ".branch:not(.heading)"),
    "models": ("models", ".models li"),
    "competition": ("competition", "tbody tr"),
    "class": ("class", ".roster li"),
}


@cache
def _browser(cleanup: ExitStack) -> Browser:
    playwright = cleanup.enter_context(sync_playwright())
    return playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def _new_page(inputs: Inputs, visitor: StorageState | None = None) -> Iterator[Page]:
    """With an empty cache."""
    with _browser(inputs.cleanup).new_context(storage_state=visitor) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        yield page


def _wait_for(page: Page, selector: str) -> None:
    """Playwright's own waiting looks less and less often, down to twice a second."""
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector)


def _load(page: Page, url: str, content: str) -> float:
    start = time.perf_counter()
    page.goto(url, wait_until="commit")
    _wait_for(page, content)
    return time.perf_counter() - start


@cache
def _teacher(inputs: Inputs) -> StorageState:
    """What the browser of a teacher who has joined keeps. The teacher has a link to every page."""
    classroom, _ = classroom_of(inputs)
    with _new_page(inputs) as page:
        page.goto(f"{classroom.url}/#key={classroom.token}")
        page.get_by_label("Nickname").fill("teacher")
        page.keyboard.press("Enter")
        _wait_for(page, "nav a")
        linked = {str(link.get_attribute("href")).removeprefix("#/") for link in page.locator("nav a").all()}
        if missing := linked - set(PAGES):
            raise SystemExit(f"no row times the page {', '.join(sorted(missing))}")
        return page.context.storage_state()


@cache
def _floor(inputs: Inputs) -> Reference:
    classroom, _ = classroom_of(inputs)
    times = []
    for _ in range(REPEATS):
        with _new_page(inputs) as page:
            times.append(_load(page, f"{classroom.url}/api/v1/health", "pre"))
    return Reference("Chromium showing a line of text from the server", statistics.median(times))


def _visit(address: str, content: str, *, has_joined: bool = True) -> Row:
    def row(inputs: Inputs, _: References) -> Timing:
        classroom, contents = classroom_of(inputs)
        floor = _floor(inputs)
        ids = {kind: classroom.ask(kind)[0]["id"] for kind in ["scenarios", "exercises"]}
        with _new_page(inputs, _teacher(inputs) if has_joined else None) as page:
            return Timing(contents, _load(page, f"{classroom.url}/#/{address.format(**ids)}", content), floor)

    return row


def reviewing(inputs: Inputs, references: References) -> Timing:
    """From loading a game until its graph shows."""
    classroom, _ = classroom_of(inputs)
    (game,) = inputs.games(1, 1)
    moves = list(game.mainline_moves())[: inputs.pick(10, 60)]
    with _new_page(inputs, _teacher(inputs)) as page:
        page.goto(f"{classroom.url}/#/review")
        page.get_by_label("FEN or PGN").fill(game.board().variation_san(moves))
        start = time.perf_counter()
        page.get_by_role("button", name="Load").click()
        _wait_for(page, ".graph")
        seconds = time.perf_counter() - start
    return Timing(counted(len(moves) // 2, "move"), seconds, references.stockfish(len(moves)))


ROWS: dict[str, Row] = {
    "page: joining": _visit("", "input[name=nickname]", has_joined=False),
    **{f"page: {name}": _visit(address, content) for name, (address, content) in PAGES.items()},
    "page: reviewing a game": reviewing,
}
