"""A teacher and three students, in Chromium, with the server killed between every two steps."""

import json
import re

import chess
from browser import join, look, press, type_move
from playwright.sync_api import expect
from server import BACK_RANK, Server
from test_course import BLUNDERS, PUZZLES
from test_profile import owls_games

from bench.program import ROOT

SPANISH = json.loads((ROOT / "web/assets/locales/es.json").read_text())


def in_both_languages(page, name):
    look(page, name)
    page.get_by_label("Language").select_option("es")
    expect(page.get_by_role("navigation")).to_contain_text("Ejercicios")
    look(page, f"{name}-es")
    page.get_by_label("Idioma").select_option("en")
    expect(page.get_by_role("navigation")).to_contain_text("Exercises")


def test_the_language_changes_while_the_server_is_away(chessmarro, visit):
    with Server(chessmarro, "class") as server:
        page = visit(server.url)
        join(page, "owl")
        expect(page.get_by_label("Language")).to_contain_text(SPANISH["languageName"])
    in_both_languages(page, "away")


def test_from_games_to_profiles_assignments_marks_and_a_competition(chessmarro, visit):
    with Server(chessmarro, "class") as server:

        def kill():
            server.process.kill()
            server.process.communicate()
            server.start()

        teacher = visit(f"{server.url}/#key={server.token}")
        join(teacher, "teacher")
        owl, fox, wren = (visit(server.url) for _ in range(3))
        join(owl, "owl")
        kill()
        fox.get_by_label("Nickname").fill("OWL")
        press(fox, "Join")
        expect(fox.get_by_role("alert")).to_contain_text("Another browser has that nickname")
        join(fox, "fox")
        join(wren, "wren")
        kill()

        for page, games in [(owl, "".join(owls_games(6))), (fox, BLUNDERS)]:
            press(page, "Profile")
            page.get_by_label("Send a PGN file").set_input_files(chessmarro.write("games.pgn", games))
            expect(page.get_by_text("New games:")).to_be_visible()
            kill()
        expect(owl.get_by_text("(games: 6)")).to_be_visible(timeout=200_000)
        mistake = owl.locator(".weaknesses .tile").first
        fen = mistake.locator(".board").get_attribute("data-fen")
        in_both_languages(owl, "profile")
        for tile in owl.locator(".weaknesses .tile").all():
            expect(tile).to_contain_text(re.compile("Better: |Find better"))
        press(mistake, "Show it in the game")
        expect(owl.locator(".gauged .board")).to_have_attribute("data-fen", fen)
        press(owl, "Stop")
        expect(fox.get_by_text("It takes 5 games to say what to work on. So far: 1.")).to_be_visible()
        kill()

        press(teacher, "Exercises")
        teacher.get_by_label("Import puzzles").set_input_files(chessmarro.write("puzzles.csv", PUZZLES))
        expect(teacher.get_by_role("status")).to_have_text("New exercises: 2.")
        press(teacher, "Import")
        expect(teacher.locator(".card.tile")).to_have_count(2)
        kill()
        press(teacher, "New exercise")
        teacher.get_by_label("FEN or PGN").fill(BACK_RANK)
        teacher.get_by_label("FEN or PGN").blur()
        expect(teacher.locator(".board")).to_have_attribute("data-fen", BACK_RANK)
        teacher.get_by_label("White O-O-O").uncheck()
        look(teacher, "position")
        press(teacher, "Next: the solution")
        expect(teacher.locator(".board")).to_have_attribute("data-fen", BACK_RANK.replace(" Q ", " - "))
        type_move(teacher, "Ra8")
        teacher.get_by_label("Title").fill("Back rank")
        press(teacher, "Save the exercise")
        expect(teacher.locator(".solution")).to_contain_text("1. Ra8#")
        kill()
        press(teacher, "Exercises")
        expect(teacher.locator(".card.tile")).to_have_count(3)
        press(teacher, "Pick all")
        teacher.get_by_label("Title").fill("Week 1")
        teacher.get_by_text("Back rank").click()
        expect(teacher.locator(".solution")).to_be_visible()
        teacher.go_back()
        press(teacher, "Assign the picked (3)")
        expect(teacher.locator(".marks tbody tr")).to_have_count(3)
        kill()

        press(fox, "Exercises")
        expect(fox.get_by_text("Better than a3")).to_be_visible()
        in_both_languages(fox, "exercises")
        fox.get_by_text("mine2").click()
        fox.get_by_label("Type a move").fill("Nb4")
        fox.keyboard.press("Enter")
        expect(fox.locator(".verdict")).to_contain_text("There is something better.The best reply is")
        in_both_languages(fox, "exercise")
        kill()
        press(fox, "Try again")
        for move, words in [("Nc7", "Right. Go on."), ("Nxa8", "It will come back tomorrow")]:
            fox.get_by_label("Type a move").fill(move)
            fox.keyboard.press("Enter")
            expect(fox.locator(".verdict")).to_contain_text(words)
            kill()
        press(wren, "Exercises")
        wren.get_by_text("Back rank").click()
        wren.get_by_label("Language").select_option("es")
        wren.get_by_label(SPANISH["typeMove"]).fill("Tb8")
        wren.keyboard.press("Enter")
        expect(wren.get_by_role("alert")).to_contain_text("Tb8 no es legal ahí")
        wren.get_by_label(SPANISH["typeMove"]).fill("Ta8")
        wren.keyboard.press("Enter")
        expect(wren.locator(".verdict")).to_contain_text("¡Resuelto!")
        kill()
        teacher.reload()
        rows = teacher.locator(".marks tbody tr")
        for place, texts in enumerate([["1 / 3fox", "✓2"], ["0 / 3owl"], ["1 / 3wren", "✓1"]]):
            for text in texts:
                expect(rows.nth(place)).to_contain_text(text)
        in_both_languages(teacher, "marks")

        press(teacher, "Class")
        teacher.locator(".roster li", has_text="wren").get_by_label("Change").click()
        teacher.get_by_label("New nickname").fill("robin")
        in_both_languages(teacher, "class")
        press(teacher, "Rename")
        expect(teacher.locator(".roster")).to_contain_text("robin")
        kill()
        wren.reload()
        expect(wren.get_by_role("button", name="robin")).to_be_visible()
        # A stray click, whose question is answered with no.
        press(teacher, "teacher ×")

        press(teacher, "Models")
        press(teacher, "Compare")
        expect(teacher.locator(".ranking")).to_contain_text("starter")
        kill()
        with teacher.expect_download() as saved:
            teacher.get_by_label("Download").select_option("site")
        assert saved.value.suggested_filename == "starter-site.zip"
        in_both_languages(teacher, "ranking")

        press(teacher, "Competition")
        teacher.get_by_label("level:1").check()
        teacher.get_by_label("Games for each pair").fill("60")
        teacher.get_by_label("Nodes for a move").fill("4")
        press(teacher, "Start")
        expect(teacher.get_by_label("Back")).to_be_visible(timeout=200_000)
        teacher.wait_for_timeout(600)
        kill()
        teacher.reload()
        expect(teacher.locator("[data-state=stopped]")).to_contain_text("Every finished game is kept")
        game = server.teacher("GET", "competition/games/0")
        assert chess.Board().variation_san(map(chess.Move.from_uci, game["moves"]))
        look(teacher, "stopped")
        press(teacher, "Continue")
        expect(teacher.locator("[data-state=done]")).to_contain_text("60 / 60", timeout=200_000)
        assert [path.name for path in (chessmarro.folder / "class/competitions").iterdir()] == ["1"]
