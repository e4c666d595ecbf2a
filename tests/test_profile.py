"""`profile`, and games from an account."""

import json
import signal
import time
from itertools import islice

import chess
import pytest
from accounts import Accounts
from browser import look
from conftest import TEST_GAMES, slow

from bench.reviewing import games_in

SERVICES = ["lichess", "chesscom"]


def owls_games(count):
    """Short, so that they are quick. Owl is White in each."""
    games = list(islice(games_in(TEST_GAMES), count))
    for number, game in enumerate(games):
        game.headers.update(White="Owl", Black=f"p{number}", WhiteElo="2800")
        for node in list(game.mainline())[39:40]:
            node.variations.clear()
    return [f"{game}\n\n" for game in games]


@pytest.fixture
def accounts(chessmarro):
    with Accounts(chessmarro) as accounts:
        yield accounts


def test_a_profile_adds_up_survives_a_kill_and_examines_no_game_twice(chessmarro, visit):
    games = owls_games(7)
    chessmarro.write("six.pgn", "".join(games[:6]))
    kept = chessmarro.folder / ".cache/chessmarro/profiles"
    with chessmarro.start("profile", "six.pgn", "--player", "owl", "--threads", 1) as process:
        while not list(kept.glob("*/*.json")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    (owl,) = chessmarro("profile", "six.pgn", "--player", "owl", "-o", "p.html", "-o", "p.json")["players"]
    assert "examined before" in chessmarro.messages
    assert json.loads((chessmarro.folder / "p.json").read_text())["players"][0]["moves"] == owl["moves"]
    low, high = owl["plays_like_interval"]
    assert (owl["name"], owl["games"], owl["has_enough_games"]) == ("Owl", 6, True)
    assert low < owl["plays_like"] < high and sum(loss["moves"] for loss in owl["by_phase"]) == owl["moves"]
    assert 0 < sum(loss["lost"] for loss in owl["by_motif"]) < sum(loss["lost"] for loss in owl["by_phase"])
    assert owl["by_opening"] and owl["work_on"] and owl["exercises"]
    for weakness in owl["work_on"]:
        assert weakness["lost"] > weakness["usual"]
        assert all(board["better"] and board["game"].startswith("Owl") for board in weakness["boards"])
    for exercise in owl["exercises"]:
        board = chess.Board(exercise["fen"])
        assert board.turn == chess.WHITE and exercise["played"] not in [
            exercise["line"][0],
            *exercise["also_right"],
        ]
        assert board.variation_san(map(chess.Move.from_uci, exercise["line"]))
    look(visit((chessmarro.folder / "p.html").as_uri()), "profile-report")

    chessmarro.write("seven.pgn", "".join(games).replace('[WhiteElo "2800"]\n', ""))
    assert chessmarro("profile", "seven.pgn", "--player", "OWL")["players"][0]["games"] == 7
    assert "examined before: 6 of 7" in chessmarro.messages
    assert ".html or .json" in chessmarro.fails("profile", "six.pgn", "-o", "p.pdf")


def test_too_few_games_are_said_to_be(chessmarro):
    chessmarro.write(
        "one.pgn", '[White "owl"]\n[Black "hare"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0'
    )
    hare, owl = chessmarro("profile", "one.pgn")["players"]
    assert (hare["plays_like"], hare["has_enough_games"], hare["work_on"], owl["moves"]) == (
        None,
        False,
        [],
        4,
    )
    assert "too few" in chessmarro.run("profile", "one.pgn")
    assert chessmarro("review", "one.pgn", "--player", "owl", "--to-scenarios", "a")["scenarios"] == 0
    assert chessmarro("review", "one.pgn", "--player", "hare", "--to-scenarios", "a")["scenarios"] == 1


def test_stronger_players_look_stronger(chessmarro, data):
    source = data / "games/lichess-recent.pgn.zst"
    bands = {"weak": range(800, 1100), "strong": range(2100, 2400)}
    for name, band in bands.items():
        games = (game for game in games_in(source) if int(game.headers.get("WhiteElo", 0)) in band)
        for number, game in enumerate(islice(games, 20)):
            game.headers.update(White=name, Black="?", WhiteElo="1500", BlackElo="1500")
            chessmarro.write(f"games/{name}{number}.pgn", str(game))
    for player in chessmarro("profile", "games", "--rating-only")["players"]:
        band = bands.pop(player["name"])
        assert band.start - 200 < player["plays_like"] < band.stop + 200 and len(player["trend"]) == 2
    assert not bands


@pytest.mark.parametrize("service", SERVICES)
def test_an_account_is_fetched_in_pages_and_then_only_what_is_new(chessmarro, accounts, service):
    name = f"{service}:@Owl"
    (owl,) = chessmarro("profile", name, "--games", 30, "--rating-only")["players"]
    assert owl["name"] == "Owl" and accounts.sent <= 150
    assert chessmarro.prepare(name)[0]["games"] == accounts.sent == 250
    assert chessmarro.prepare(name)[0]["games"] == accounts.sent == 250
    accounts.games["owl"] = 420
    assert chessmarro.prepare(name)[0]["games"] == 420
    # Chess.com sends a month that has grown whole.
    assert accounts.sent == {"lichess": 420, "chesscom": 470}[service]
    assert (
        chessmarro("review", name, "--games", 1, "--model", "classic")["games"][0]["black"]["name"] == "p419"
    )


@pytest.mark.parametrize("service", SERVICES)
def test_an_account_that_cannot_be_used_is_named(chessmarro, accounts, service):
    for user, cause in [
        ("nobody", "no such account"),
        ("new", "no finished games"),
        ("../x", "only letters"),
    ]:
        assert cause in chessmarro.fails("prepare", f"{service}:@{user}", "-o", "a.parquet")
    accounts.next_replies = [(302, {"Location": f"http://localhost:{accounts.server_port}/elsewhere"})]
    assert "redirects" in chessmarro.fails("prepare", f"{service}:@owl", "-o", "a.parquet")
    assert not any("elsewhere" in path for _, path in accounts.asked)


def test_a_game_that_ends_after_later_ones_is_fetched(chessmarro, accounts):
    accounts.playing = {7, 180, 249}
    assert chessmarro.prepare("lichess:@owl")[0]["games"] == 247
    accounts.playing = {180}
    assert chessmarro.prepare("lichess:@owl")[0]["games"] == 249
    accounts.playing = set()
    assert [chessmarro.prepare("lichess:@owl")[0]["games"] for _ in range(2)] == [250, 250]


@pytest.mark.parametrize("service", SERVICES)
def test_variants_do_not_count_as_games(chessmarro, accounts, service):
    accounts.variants = set(range(20, 250))
    review = chessmarro("review", f"{service}:@owl", "--games", 1, "--model", "classic")
    assert review["games"][0]["black"]["name"] == "p19"


def test_a_bad_month_is_reported_and_asked_for_again(chessmarro, accounts):
    accounts.broken_months = {"02"}
    report, _ = chessmarro.prepare("chesscom:@owl")
    assert (report["games"], report["rejected"]) == (150, 1) and "2025-02" in chessmarro.messages
    accounts.broken_months = set()
    assert chessmarro.prepare("chesscom:@owl")[0]["games"] == 250


def test_a_bad_game_and_a_bad_output_are_reported_before_the_work(chessmarro):
    game = '[White "Owl"]\n[Black "Fox"]\n\n1. {} e5 2. {} *\n\n'
    chessmarro.write("games.pgn", game.format("e4", "Nf3") + game.format("d4", "Ke3"))
    found = chessmarro("profile", "games.pgn", "--player", "Owl", "--rating-only")
    assert found["rejected"] == 1 and "game 2" in chessmarro.messages
    assert "rejected" not in chessmarro.fails("profile", "games.pgn", "-o", "games.pgn/report.html")


@pytest.mark.parametrize("headers, seconds", [({"Retry_After": 2}, 2), slow({}, 60)])
def test_it_waits_after_a_429(chessmarro, accounts, headers, seconds):
    accounts.next_replies = [(429, headers)]
    assert chessmarro.prepare("lichess:@owl")[0]["games"] == 250
    assert accounts.asked[1][0] - accounts.asked[0][0] >= seconds
