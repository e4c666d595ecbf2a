"""`publish --site`, served under a sub-path by a plain file server, in Chromium."""

import os
import random
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import chess
import chess.pgn
import pytest
from browser import drag, look, press, type_move
from conftest import RUNTIME, TEST_GAMES
from playwright.sync_api import expect

from bench.reviewing import games_in

TITLE = "</title><script>alert(1)</script> {site} & owl's"
MOVES = "([fens, options]) => Promise.all(fens.map((fen) => chessmarro.move(fen, options)))"
RARE = [
    "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1",
    "r3k2r/8/8/8/8/8/8/R3K2R b KQkq - 0 1",
    "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 2",
    "1n2k3/P7/8/8/8/8/8/4K3 w - - 0 1",
    "4k3/8/8/8/8/8/p7/1N2K3 b - - 0 1",
]


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def publish(chessmarro):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=chessmarro.folder)) as server:
        threading.Thread(target=server.serve_forever).start()

        def publish(model, *options):
            chessmarro("publish", model, "--site", "user/repo", "--runtime", RUNTIME, *options)
            return f"http://127.0.0.1:{server.server_port}/user/repo/"

        yield publish
        server.shutdown()


def positions(count):
    boards = [
        node.board()
        for game, _ in zip(games_in(TEST_GAMES), range(40), strict=False)
        for node in game.mainline()
    ]
    fens = sorted({board.fen() for board in boards if not board.is_game_over()})
    return RARE + random.Random(0).sample(fens, count - len(RARE))


def predicted(chessmarro, model, fens, *options):
    chessmarro.write("fens.csv", "fen\n" + "\n".join(fens))
    return [
        own["move"]
        for own in chessmarro("predict", model, "fens.csv", "--device", "cpu", *options)["predictions"]
    ]


def test_the_site_picks_predicts_moves_and_plays_a_whole_game(chessmarro, publish, visit):
    page = visit(publish("starter-1", "--title", TITLE))
    expect(page.locator(".board")).to_be_visible()
    expect(page.locator("header strong")).to_contain_text(TITLE)
    fens = positions(500)
    assert 200 < sum(" w " in fen for fen in fens) < 300
    assert page.evaluate(MOVES, [fens, {}]) == predicted(chessmarro, "starter-1", fens)

    policy = chessmarro("predict", "starter-1", "startpos")["policy"]
    first, second = list(policy)[:2]
    options = {"temperature": 1, "topP": policy[first] + policy[second] / 2}
    assert set(page.evaluate(MOVES, [[chess.STARTING_FEN] * 60, options])) == {first, second}

    page.get_by_label("Black").select_option("6")
    drag(page, "f2f3")
    type_move(page, "g4")
    look(page, "site")
    # A person who wanders with the king soon loses.
    while "to move" in page.get_by_role("heading", level=1).inner_text():
        expect(page.get_by_role("heading", level=1)).not_to_have_text("Black to move")
        board = chess.Board(page.locator(".board").get_attribute("data-fen"))
        if "to move" in page.get_by_role("heading", level=1).inner_text():
            move = max(
                board.legal_moves, key=lambda move: (move.from_square == board.king(True), move.to_square)
            )
            type_move(page, board.san(move))
    with page.expect_download() as saved:
        press(page, "Export PGN")
    with saved.value.path().open() as file:
        game = chess.pgn.read_game(file)
    assert not game.errors and game.headers["Result"] == game.end().board().result(claim_draw=True) != "*"
    assert page.get_by_label("Plays like").count() == 0
    subprocess.run(
        ["sha256sum", "--check", "--quiet", "SHA256SUMS"], cwd=chessmarro.folder / "user/repo", check=True
    )


def test_a_rating_aware_network_gets_a_slider(chessmarro, publish, visit, run):
    page = visit(publish(run))
    assert "identify that person" in chessmarro.messages
    expect(page.get_by_label("Plays like")).to_have_value("1500")
    page.get_by_label("Plays like").fill("2800")
    fens = positions(150)
    low, high = (page.evaluate(MOVES, [fens, {"elo": elo}]) for elo in [400, 2800])
    assert low != high and high == predicted(chessmarro, run, fens, "--elo", 2800)


def test_a_failure_to_load_is_shown(chessmarro, publish, visit):
    url, folder = publish("starter"), chessmarro.folder / "user/repo"
    for name, change, cause in [
        ("model.onnx", lambda own: own[:-1] + b"x", "model.onnx: it does not match its SHA-256 sum"),
        ("onnxruntime.wasm", None, "onnxruntime.wasm: the server answers 404"),
        ("site.js", lambda own: own + b";", "has been changed"),
    ]:
        content = (folder / name).read_bytes()
        (folder / name).write_bytes(change(content)) if change else (folder / name).unlink()
        page = visit(url)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        assert page.locator(".board").count() == 0
        (folder / name).write_bytes(content)


def test_the_runtime_is_checked_and_fetched_once(chessmarro):
    chessmarro.write("other.wasm", b"\0asm")
    assert "SHA-256" in chessmarro.fails("publish", "starter", "--site", "site", "--runtime", "other.wasm")
    assert chessmarro.files() == ["other.wasm"]
    npm = chessmarro.write(
        "bin/npm", f'#!/bin/sh\nfor last; do :; done\nln -s "{RUNTIME.parents[2]}" "$last"\n'
    )
    npm.chmod(0o755)
    chessmarro.environment["PATH"] = f"{npm.parent}:{os.defpath}"
    chessmarro("publish", "starter", "--site", "site")
    npm.write_text("#!/bin/sh\nexit 1\n")
    assert "onnxruntime.wasm" in chessmarro("publish", "starter", "--site", "again")["files"]
    assert "--force" in chessmarro.fails("publish", "starter", "--site", "site", "--title", "Another")
