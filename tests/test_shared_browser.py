"""What students and the teacher see of each other in Chromium, and that nothing they type is lost."""

import re

import pytest
from browser import join, load, look, press, seat, type_move
from playwright.sync_api import expect
from server import BACK_RANK, Server


@pytest.fixture
def server(chessmarro):
    with Server(chessmarro, "class") as server:
        yield server


def test_a_student_sends_only_their_own_games_and_the_next_one_sees_none(server, visit):
    page, questions = visit(server.url), []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    join(page, "owl")
    press(page, "Play")
    seat(page, "Black", "")
    for move in ["f3", "e5", "g4", "Qh4"]:
        type_move(page, move)
    load(page, '[White "A master"]\n[Black "Another"]\n\n1. e4 e5 1-0')
    expect(page.locator(".games li")).to_have_text([re.compile("A master"), re.compile("owl – Guest")])
    press(page, "Profile")
    press(page, "Send my games from Play")
    assert [side.input_value() for side in page.get_by_label("My side").all()] == ["", "white"]
    look(page, "own-games")
    press(page, "Send these")
    page.locator(".sent").get_by_label("My side").select_option("black")
    look(page, "sent-games")
    assert [game["side"] for game in server.teacher("GET", "games?student=owl")] == ["black"]
    press(page, "Take out")
    expect(page.locator(".sent")).to_have_count(0)

    press(page, "owl ×")
    page.get_by_label("Nickname").fill("owl")
    press(page, "Join")
    expect(page.get_by_role("alert")).to_contain_text("personal code")
    join(page, "fox")
    press(page, "Play")
    expect(page.locator(".board")).to_be_visible()
    expect(page.locator(".games li")).to_have_count(0)
    page.goto(f"{server.url}/#/exercises/new")
    expect(page.get_by_role("alert")).to_have_text("Only the teacher can do that.")
    press(page, "fox ×")
    page.get_by_label("Nickname").fill("owl")
    press(page, "Join")
    page.get_by_label("Personal code").fill(questions[-2].split()[-1])
    press(page, "Join")
    press(page, "Play")
    expect(page.locator(".games li")).to_have_count(2)


def test_typed_words_stay_and_a_merge_asks(server, visit):
    new = {"position": BACK_RANK, "themes": ["kingsideAttack"]}
    scenario = "scenarios/" + server("POST", "scenarios", new, nickname="fox")["id"]
    server("PUT", f"{scenario}/answer", {"move": "Ra2"}, nickname="fox")
    page = visit(f"{server.url}/#key={server.token}")
    page.on("dialog", lambda dialog: dialog.accept())
    join(page, "owl")
    page.goto(f"{server.url}/#/{scenario}")
    expect(page.locator("main .tag")).to_have_text("kingside attack")
    for move, comment in [("d1", "Open file"), ("a8", None)]:
        page.get_by_label("Type a move").fill(f"a1{move}")
        page.keyboard.press("Enter")
        if comment:
            page.get_by_label("Why?").fill(comment)
        press(page, "Send my answer")
        expect(page.get_by_role("status")).to_contain_text(move)
    expect(page.locator("blockquote")).to_contain_text("Open file")
    press(page, "Edit")
    page.get_by_label("Title").fill("Back rank")
    page.reload()
    expect(page.get_by_label("Title")).to_have_value("Back rank")

    press(page, "Inside")
    type_move(page, BACK_RANK)
    page.reload()
    expect(page.locator(".board")).to_have_attribute("data-fen", BACK_RANK)

    press(page, "Class")
    page.locator(".roster li", has_text="fox").get_by_label("Change").click()
    press(page, "Merge into this one")
    look(page, "merge")
    press(page, "Keep those of fox")
    expect(page.locator(".roster li")).to_have_count(1)
    assert [proposal["move"] for proposal in server.teacher("GET", scenario)["proposals"]] == ["a1a2"]


def test_a_first_review_works_with_the_server_away(chessmarro, visit):
    with Server(chessmarro, "class") as server:
        page = visit(server.url)
        with (
            page.expect_request_finished(lambda request: request.url.endswith("/network")),
            page.expect_request_finished(lambda request: request.url.endswith("/engine.wasm")),
        ):
            join(page, "owl")
    press(page, "Review")
    load(page, "1. f3 e5 *")
    expect(page.locator(".graph")).to_be_visible()
