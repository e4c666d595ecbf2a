"""The pages, in Chromium. With CHESSMARRO_SCREENSHOTS=FOLDER it saves each at desktop and phone size."""

import json
import os
import re
import shutil
from pathlib import Path

import chess
import chess.pgn
import pytest
from playwright.sync_api import expect, sync_playwright
from server import Server

from bench.program import ROOT

DESKTOP, PHONE = {"width": 1200, "height": 760}, {"width": 375, "height": 740}
NICKNAME = "<i>owl</i>"
expect.set_options(timeout=30_000)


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
        page.on("request", lambda own: re.match("http(?!://127.0.0.1:)", own.url) and faults.append(own.url))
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


def type_move(page, text):
    page.get_by_label("Type a move").fill(text)
    expect(page.get_by_role("button", name="Move", exact=True)).to_be_enabled()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Type a move")).to_have_value("")


def join(page, nickname):
    page.get_by_label("Nickname").fill(nickname)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation")).to_be_visible()


def load(page, text):
    page.get_by_label("FEN or PGN").fill(text)
    press(page, "Load")


def test_the_whole_loop_of_a_class(chessmarro, visit, run):
    with Server(chessmarro, "class") as server:
        # As over a network, where the code is needed.
        student = visit(server.url, extra_http_headers={"X-Forwarded-For": "192.0.2.1"})
        student.get_by_label("Nickname").fill(NICKNAME)
        student.get_by_label("Class code").fill("wrong")
        press(student, "Join")
        expect(student.get_by_role("alert")).to_contain_text("not this class")
        look(student, "join")
        student.get_by_label("Class code").fill(server.code.lower())
        join(student, NICKNAME)

        press(student, "New scenario")
        press(student, "Clear the board")
        for man, squares in [
            ("King (White)", "g1"),
            ("Rook (White)", "d1"),
            ("Pawn (White)", "g2 h2"),
            ("King (Black)", "g8"),
            ("Pawn (Black)", "a6 g7 h7"),
        ]:
            for name in [man, *squares.split()]:
                press(student, name)
        student.get_by_label("Title").fill("Cut off the king")
        student.get_by_label("Themes").fill("endgame, rook")
        look(student, "editor")
        press(student, "Save the scenario")
        expect(student.get_by_role("heading", name="Cut off the king")).to_be_visible()
        expect(student.get_by_role("heading", name="The class")).to_have_count(0)
        drag(student, "d1f1")
        student.get_by_label("Why?").fill("<b>The king stays out</b>")
        press(student, "Send my answer")
        expect(student.locator("blockquote")).to_have_text(f"<b>The king stays out</b> — {NICKNAME}")
        path = student.url.split("#/")[1]
        for nickname, move in [("fox", "Rf1"), ("lynx", "Rf1"), ("mole", "Rd7"), ("wren", "Rd8+")]:
            server("PUT", f"{path}/answer", {"move": move}, nickname=nickname)
        expect(student.locator(".bars.class li").first).to_have_text("Rf160%")
        expect(student.locator(".bars.network li")).to_have_count(6)
        look(student, "scenario")

        teacher = visit(f"{server.url}/#key={server.token}")
        join(teacher, "teacher")
        assert server.token not in teacher.url
        more = '[Event "Punish the greedy knight"]\n[Themes "opening"]\n\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Nd4 4. Nxe5 *\n\n'
        teacher.get_by_label("Import CSV or PGN").set_input_files(chessmarro.write("more.pgn", more))
        expect(teacher.locator(".tile")).to_have_count(2)
        look(teacher, "scenarios")
        teacher.get_by_label("Theme").select_option("rook")
        expect(teacher.locator(".tile")).to_have_count(1)

        press(teacher, "Models")
        teacher.get_by_label("New name").fill("ours")
        teacher.get_by_label("Steps").fill("40")
        press(teacher, "Fine-tune")
        press(student, "Models")
        student.get_by_label("File").set_input_files(run / "model.safetensors")
        student.get_by_label("Its name").fill("owl")
        press(student, "Upload")
        expect(student.locator("[data-state=done], [data-state=failed]")).to_be_visible(timeout=280_000)
        expect(student.locator(".figure").first).to_contain_text("0% → 100%")
        expect(teacher.locator(".ruled")).to_contain_text("fine-tuned from starter")
        assert student.locator(".curve circle").count() > 2
        look(teacher, "models")

        student.goto(f"{server.url}/#/{path}")
        press(student, "Look inside")
        student.get_by_label("Model or checkpoint").select_option("ours@40")
        expect(student.locator(".bars li").first).to_contain_text("Rf1")
        expect(student.locator(".planes figure")).to_have_count(77)
        expect(student.locator("details.branch").first).to_be_visible()
        look(student, "inside")

        press(teacher, "Competition")
        expect(teacher.get_by_label("owl", exact=True)).to_be_checked()
        teacher.get_by_label("Games for each pair").fill("2")
        teacher.get_by_label("Nodes for a move").fill("24")
        press(student, "Competition")
        press(teacher, "Start")
        expect(student.get_by_role("heading", name="Being played")).to_be_visible()
        expect(student.get_by_label("Back")).to_be_visible(timeout=200_000)
        look(student, "competition")
        expect(student.locator("[data-state=done]")).to_contain_text("6 / 6", timeout=200_000)
        expect(student.locator("tbody tr").last).to_contain_text("owl")
        student.get_by_label("Language").select_option("es")
        expect(student.get_by_role("heading", name="Clasificación")).to_be_visible()
        look(student, "competition-es")

        report = visit((chessmarro.folder / "class/competitions/1/report.html").as_uri())
        with (chessmarro.folder / "class/competitions/1/games.pgn").open() as file:
            game = chess.pgn.read_game(file)
        expect(report.locator("#men text")).to_have_count(len(game.end().board().piece_map()))
        look(report, "tournament-report")
        report.keyboard.press("Home")
        report.keyboard.press("j")
        expect(report.locator(".now")).to_have_text(f"1.{game.next().san()}")


def test_games_are_played_by_the_rules(chessmarro, visit):
    with Server(chessmarro) as server:
        page = visit(server.url)
        board, status = page.locator(".board"), page.get_by_role("heading", level=1)
        drag(page, "e2e4")
        expect(page.locator(".moves span")).to_have_count(2)
        fen = board.get_attribute("data-fen")
        page.reload()
        expect(board).to_have_attribute("data-fen", fen)
        press(page, "Take back")
        expect(board).to_have_attribute("data-fen", chess.STARTING_FEN)

        # The engine's answer is held back until its position has left the board.
        held = []
        page.route("**/api/v1/move", lambda route: held.append(route))
        with page.expect_request("**/api/v1/move"):
            type_move(page, "d4")
        press(page, "New game")
        held[0].fulfill(json={"move": "d7d5"})
        page.unroute("**/api/v1/move")
        page.wait_for_timeout(600)
        expect(board).to_have_attribute("data-fen", chess.STARTING_FEN)

        load(page, "8/k1P5/2K5/8/8/8/8/8 w - - 0 1")
        expect(page.locator("cg-board piece")).to_have_count(3)
        drag(page, "c7c8")
        expect(page.get_by_role("dialog")).to_be_visible()
        look(page, "promotion")
        press(page, "Rook")
        expect(page.locator(".moves")).to_contain_text("Ka6")
        type_move(page, "c8a8")
        expect(status).to_have_text("White wins: checkmate")
        with page.expect_download() as saved:
            press(page, "Export PGN")
        with saved.value.path().open() as file:
            game = chess.pgn.read_game(file)
        assert (str(game.mainline_moves()), game.headers["Result"]) == ("1. c8=R Ka6 2. Ra8#", "1-0")

        page.get_by_label("Black").select_option("")
        for text, last, ending in [
            ("1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1", "Ng8", "threefold repetition"),
            ("k7/8/1K6/8/8/8/8/7R w - - 99 80", "Rh2", "fifty-move rule"),
            ("k7/8/1K6/8/8/8/8/2Q5 w - - 0 1", "Qc7", "stalemate"),
            ("k7/1p6/8/8/8/8/8/K6B w - - 0 1", "Bxb7+", "insufficient material"),
        ]:
            before = board.get_attribute("data-fen")
            load(page, text)
            expect(board).not_to_have_attribute("data-fen", before)
            type_move(page, last)
            expect(status).to_have_text(f"Draw: {ending}")
        load(page, "1. Nf3 Nc6 2. e4 e5 3. Bb5 Nf6")
        expect(page.get_by_text("Ruy López, Berlin Defence")).to_be_visible()
        drag(page, "e1h1")
        expect(page.locator(".moves")).to_contain_text("4. O-O")
        page.get_by_label("Show the network").check()
        expect(page.locator(".cg-shapes line").first).to_be_attached()
        look(page, "play")
        press(page, "Flip")
        expect(page.locator(".orientation-black")).to_be_visible()
        page.get_by_label("White").select_option("classic")
        page.get_by_label("Black").select_option("starter")
        expect(page.locator(".moves span").nth(10)).to_be_visible()


def test_translations_have_the_same_keys_and_blanks():
    english, *others = (
        json.loads(path.read_text())
        for path in sorted((ROOT / "web/assets/locales").iterdir(), key=lambda path: path.stem != "en")
    )
    blanks = [
        {key: sorted(re.findall(r"{\w+}", text)) for key, text in texts.items()}
        for texts in [english, *others]
    ]
    assert others and all(own == blanks[0] for own in blanks)
