"""`tournament`, against python-chess, pgn-extract and SciPy."""

import io
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter

import chess.pgn
import numpy as np
import pandas as pd
import pytest
from conftest import TEST_GAMES
from scipy import optimize, stats

from bench.data import stockfish
from bench.program import ROOT

QUICK = "classic,nodes=300,name=a", "classic,nodes=100,name=b"
FAULTY = """#!{python}
import sys, time, pathlib, chess
for line in sys.stdin:
    words = line.split()
    if words[0] == "position":
        board = chess.Board()
        [board.push_uci(move) for move in words[3:]]
    elif words[0] == "go":
        faults = pathlib.Path("faults").read_text().split()
        pathlib.Path("faults").write_text(" ".join(faults[1:]))
        fault = faults[0] if faults else None
        if fault == "crash":
            sys.exit(1)
        time.sleep(600 if fault == "hang" else 0)
        print("bestmove", "a1a1" if fault == "cheat" else next(iter(board.legal_moves)), flush=True)
    else:
        print(dict(uci="uciok", isready="readyok").get(words[0], ""), flush=True)
"""


def games_in(folder):
    """As python-chess reads them, once pgn-extract has accepted every one."""
    source = io.StringIO((folder / "games.pgn").read_text())
    games = list(iter(lambda: chess.pgn.read_game(source), None))
    program = shutil.which("pgn-extract", path=f"{os.environ['PATH']}:/usr/games")
    extracted = subprocess.run(
        [program, "-s", folder / "games.pgn"], capture_output=True, text=True, check=True
    )
    assert not extracted.stderr and extracted.stdout.count('[Event "Chess') == len(games)
    assert not any(game.errors for game in games)
    return games


def test_every_kind_of_player_meets_every_other(chessmarro, run):
    shutil.copytree(run, chessmarro.folder / "models/first, run")
    shutil.copy(ROOT / "model/starter.safetensors", chessmarro.folder / 'models/=<b>"x].safetensors')
    chessmarro.write("models/program", "#!/bin/sh\ntouch ran").chmod(0o755)
    players = "models", "level:1", "classic", f"{stockfish()},Skill Level=3"
    result = chessmarro("tournament", *players, "--games", 2, "--nodes", 4, "--max-plies", 90, "-o", "cup")
    games, standings = (
        games_in(chessmarro.folder / "cup"),
        {player["name"]: player for player in result["standings"]},
    )
    assert set(standings) == {"first, run", '=<b>"x]', "level 1", "classic", "stockfish (Skill Level=3)"}
    assert len(games) == 20 and "ran" not in chessmarro.files()
    points = Counter()
    for first, second in zip(games[::2], games[1::2], strict=True):
        assert (first.headers["White"], first.headers["Black"]) == (
            second.headers["Black"],
            second.headers["White"],
        )
        assert list(first.mainline_moves())[:8] == list(second.mainline_moves())[:8]
    for game in games:
        score = {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}[game.headers["Result"]]
        points.update(
            {
                game.headers["White"].replace("\\", ""): score,
                game.headers["Black"].replace("\\", ""): 1 - score,
            }
        )
        if game.headers["Termination"] == "normal":
            assert game.end().board().result(claim_draw=True) == game.headers["Result"]
    assert {name: (player["points"], player["games"]) for name, player in standings.items()} == {
        name: (points[name], 8) for name in standings
    }
    table = pd.read_csv(chessmarro.folder / "cup/crosstable.csv")
    assert "'=<b>\"x]" in list(table["player"]) and list(table.iloc[:, 5:].sum(axis=1)) == list(
        table["points"]
    )
    assert "<b>" not in (chessmarro.folder / "cup/report.html").read_text()


def test_elo_and_sprt_match_scipy(chessmarro):
    result = chessmarro("tournament", *QUICK, "--games", 60, "--sprt=-5,5", "-o", "cup")
    scores = [
        abs((game.headers["Black"] == "a") - {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}[game.headers["Result"]])
        for game in games_in(chessmarro.folder / "cup")
    ]
    pairs = np.reshape(scores, (30, 2)).mean(axis=1)
    mean, error = pairs.mean(), stats.norm.ppf(0.975) * pairs.std() / math.sqrt(30)
    assert result["elo_difference"] == pytest.approx(400 * math.log10(mean / (1 - mean)), abs=1e-3)
    assert result["elo_difference_error"] == pytest.approx(
        error * 400 / math.log(10) / mean / (1 - mean), rel=1e-4
    )
    counts = np.bincount((4 * pairs).astype(int), minlength=5)

    def likeliest(elo):
        facts = optimize.LinearConstraint(
            [np.ones(5), np.arange(5) / 4], *[[1, 1 / (1 + 10 ** (-elo / 400))]] * 2
        )
        fit = optimize.minimize(
            lambda p: -counts @ np.log(p),
            np.full(5, 0.2),
            bounds=[(1e-9, 1)] * 5,
            constraints=facts,
            tol=1e-12,
        )
        return -fit.fun

    assert result["sprt"]["pairs"] == list(counts)
    assert result["sprt"]["llr"] == pytest.approx(likeliest(5) - likeliest(-5), abs=2e-3)


def test_sprt_ends_a_lopsided_match(chessmarro):
    result = chessmarro(
        "tournament", "classic,nodes=2000", "classic,level=1", "--games", 1000, "--sprt", "0,150", "-o", "cup"
    )
    assert result["sprt"]["accepted"] == "H1" and result["games"] < 60


@pytest.mark.parametrize("clock", [[], ["--clock", "3+0.05"]])
def test_a_fault_loses_that_game_only(chessmarro, clock):
    chessmarro.write("engine", FAULTY.format(python=sys.executable)).chmod(0o755)
    chessmarro.write("faults", "crash cheat hang")
    options = "--games", 4, "--concurrency", 1, "--timeout", "3s", "--nodes", 50, "--max-plies", 12, *clock
    result = chessmarro("tournament", "engine", "classic", *options, "-o", "cup")
    endings = [game.headers["Termination"] for game in games_in(chessmarro.folder / "cup")]
    assert endings == [
        "abandoned",
        "rules infraction",
        "time forfeit" if clock else "abandoned",
        "adjudication",
    ]
    assert [(player["points"], player["forfeits"]) for player in result["standings"]] == [(3.5, 0), (0.5, 3)]


def test_a_killed_tournament_ends_as_a_whole_one(chessmarro):
    command = (
        "tournament",
        "level:2",
        "starter,nodes=3",
        "classic,nodes=200",
        "--gauntlet",
        "--games",
        6,
        "--concurrency",
        2,
        "--max-plies",
        60,
    )
    whole, journal = chessmarro(*command, "-o", "whole"), chessmarro.folder / "cut/games.jsonl"
    with chessmarro.start(*command, "-o", "cut") as process:
        while process.poll() is None and (not journal.exists() or journal.read_text().count("\n") < 3):
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    with journal.open("a") as file:
        file.write('{"round":5,"wh')
    assert "other settings (nodes)" in chessmarro.fails(*command, "-o", "cut", "--nodes", 7)
    cut = chessmarro(*command, "-o", "cut")
    assert cut["resumed"] >= 2 and cut["standings"] == whole["standings"] and cut["games"] == 12
    moves = [
        [str(game.mainline_moves()) for game in games_in(chessmarro.folder / name)]
        for name in ("whole", "cut")
    ]
    assert moves[0] == moves[1]


def test_openings_come_from_games_or_positions(chessmarro):
    chessmarro.write("book.pgn", "1. e4 e5 2. Cf3 Cc6 *\r\n\r\n1. d4 *\r\n")
    chessmarro.write("book.epd", "4k3/8/8/8/8/8/4P3/R3K3 b Q -\n")
    for book, starts in [("book.pgn", ["1. e4 e5 2. Nf3", "1. d4"]), ("book.epd", ["1... K"] * 2)]:
        chessmarro(
            "tournament",
            *QUICK,
            "--games",
            4,
            "--openings",
            book,
            "--opening-plies",
            3,
            "-o",
            "cup",
            "--force",
        )
        games = games_in(chessmarro.folder / "cup")[::2]
        assert all(
            str(game.mainline_moves()).startswith(start) for game, start in zip(games, starts, strict=True)
        )


def test_what_cannot_play_is_refused_before_any_game(chessmarro):
    chessmarro.write("broken.safetensors", "no model")
    chessmarro.write("taken/games.pgn", "mine")
    for arguments, cause in [
        (["classic"], "from 2"),
        (["classic", "nobody"], "no such model"),
        (["classic", "broken.safetensors"], "broken.safetensors"),
        (["classic", "level:7"], "1 to 6"),
        (["classic", "starter-1,elo=1500"], "rating-aware"),
        (["classic", f"{stockfish()},Bogus=1"], "Bogus"),
    ]:
        assert (
            cause in chessmarro.fails("tournament", *arguments, "-o", "cup")
            and "cup" not in chessmarro.files()
        )
    assert "--force" in chessmarro.fails("tournament", *QUICK, "-o", "taken")


def test_a_dead_value_gets_help_only_when_asked_and_shown(chessmarro):
    chessmarro("train", TEST_GAMES, "--limit", 500, "-o", "dead", "--config", "tiny", "--steps", 1)
    assert "value head knows nothing" in chessmarro.messages
    match = "tournament", "dead", "level:1", "--games", 2, "--nodes", 30, "--max-plies", 30
    assert "classic" not in chessmarro.run(*match, "-o", "alone") + chessmarro.messages
    assert "dead (with classic's values)" in chessmarro.run(*match, "-o", "helped", "--classic-value")
    alone, helped = ((chessmarro.folder / name / "games.pgn").read_text() for name in ["alone", "helped"])
    assert alone != helped
    assert "dead (with classic's values)" in chessmarro.run(*match, "-o", "helped")
    assert "classic_value" in chessmarro.fails(*match, "-o", "alone", "--classic-value")
    scoring = "eval", "dead", "--on", TEST_GAMES, "--limit", 20, "--nodes", 30
    assert chessmarro(*scoring)["results"][0]["model"] == "dead"
    assert "classic's values" in chessmarro(*scoring, "--classic-value")["results"][0]["model"]
