"""`label` with Stockfish, and with an engine that misbehaves."""

import shlex
import signal
import sys
import time
from pathlib import Path

import chess
import chess.engine
import pandas as pd
import pytest
from conftest import START, TEST_GAMES

from bench.data import stockfish

STOCKFISH = stockfish()


@pytest.fixture
def fake(chessmarro):
    program = shlex.join([sys.executable, str(Path(__file__).with_name("fake_engine.py"))])
    chessmarro.write("engine", f"#!/bin/sh\nexec {program}\n").chmod(0o755)
    return "label", "out.parquet", "-o", "labelled.parquet", "--engine", "./engine", "--nodes", 1


def labelled(chessmarro):
    return pd.read_parquet(chessmarro.folder / "labelled.parquet")


def searches(chessmarro):
    log = chessmarro.folder / "searches.log"
    return log.read_text().splitlines() if log.exists() else []


@pytest.mark.parametrize("limit, amount, multipv", [("nodes", 2_000, 1), ("depth", 5, 3)])
def test_stockfish_gives_what_python_chess_gets(chessmarro, limit, amount, multipv):
    _, rows = chessmarro.prepare(TEST_GAMES, "--limit", 150)
    options = "--engine", STOCKFISH, f"--{limit}", amount, "--multipv", multipv
    assert chessmarro("label", "out.parquet", "-o", "labelled.parquet", *options)["positions"] == 150
    ours = labelled(chessmarro)
    assert ours[["fen", "game", "fold", "result"]].equals(rows[["fen", "game", "fold", "result"]])
    with chess.engine.SimpleEngine.popen_uci(STOCKFISH) as engine:
        for row in ours.itertuples():
            board, _ = chess.Board.from_epd(chess.Board(row.fen).epd())
            lines = engine.analyse(
                board, chess.engine.Limit(**{limit: amount}), multipv=multipv, game=object()
            )
            score = lines[0]["score"].relative.score(mate_score=100_000)
            assert row.move == lines[0]["pv"][0].uci()
            assert row.value == pytest.approx(2 / (1 + 2.718281828 ** (-0.00368208 * score)) - 1, abs=1e-4)
            if len(lines) > 1:
                moves, shares = zip(*(word.split(":") for word in row.policy.split()), strict=True)
                shares = list(map(float, shares))
                assert list(moves) == [line["pv"][0].uci() for line in lines]
                assert sum(shares) == pytest.approx(1) and shares[0] == max(shares)


def test_finished_games_and_repaired_fens(chessmarro):
    fens = [
        "7k/6Q1/6K1/8/8/8/8/8 b - - 0 0",
        "7k/8/6Q1/6K1/8/8/8/8 b - -",
        "7k/8/6K1/8/8/8/8/R7 w KQkq - 0 0",
    ]
    chessmarro.write("in.csv", "\n".join(fens))
    chessmarro("label", "in.csv", "-o", "labelled.parquet", "--engine", STOCKFISH, "--time", "30ms")
    rows = labelled(chessmarro)
    assert (rows.value.tolist(), rows.move.fillna("").tolist()) == ([-1, 0, 1], ["", "", "a1a8"])


def test_equal_positions_are_searched_once_and_shards_share_the_rest(chessmarro, fake):
    _, rows = chessmarro.prepare(TEST_GAMES, "--max-ply", 2)
    parts = []
    for shard in ["1/3", "2/3", "3/3"]:
        chessmarro(*fake, "--shard", shard, "--force")
        parts.append(labelled(chessmarro))
    assert sorted(pd.concat(parts).fen) == sorted(rows.fen) and (parts[0].value == 0.5).all()
    assert sorted(searches(chessmarro)) == sorted({chess.Board(fen).epd() + " 0 1" for fen in rows.fen})
    chessmarro.fails(*fake, "--shard", "0/3", status=2)


@pytest.mark.parametrize("fault", ["crash", "hang", "cheat"])
def test_an_engine_that_fails_is_started_again(chessmarro, fake, fault):
    chessmarro.prepare(TEST_GAMES, "--limit", 20)
    chessmarro.write("fault", f"{fault} 5")
    report = chessmarro(*fake, "--threads", 1)
    assert (report["restarts"], report["failed"]) == (1, 0) and (labelled(chessmarro).value == 0.5).all()


def test_a_position_that_always_kills_the_engine_is_reported(chessmarro, fake):
    chessmarro.prepare(TEST_GAMES, "--limit", 5)
    chessmarro.write("fault", "crash 1 2 3")
    report = chessmarro(*fake, "--threads", 1)
    assert (report["positions"], report["failed"]) == (5, 1) and START in report["failures"][0]


def test_a_broken_engine_is_an_error(chessmarro, fake):
    chessmarro.prepare(TEST_GAMES, "--limit", 20)
    assert "no MultiPV" in chessmarro.fails(*fake, "--multipv", 2)
    assert 'no option "Hash"' in chessmarro.fails(*fake, "--option", "Hash=1")
    assert "one line" in chessmarro.fails(*fake, "--option", "UCI_ShowWDL=true\nquit")
    assert "cannot be started" in chessmarro.fails(*fake[:5], "./absent", "--depth", 1)
    assert "UCI engine?" in chessmarro.fails(*fake[:5], "/bin/true", "--depth", 1)
    chessmarro.write("fault", "crash")
    assert "keeps failing" in chessmarro.fails(*fake)
    assert chessmarro.files() == ["engine", "fault", "out.parquet", "searches.log"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_goes_on(chessmarro, fake, stop):
    _, rows = chessmarro.prepare(TEST_GAMES, "--limit", 700)
    chessmarro.write("fault", "slow")
    with chessmarro.start(*fake, "--threads", 2) as process:
        while len(searches(chessmarro)) < 400 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(stop)
    assert "labelled.parquet" not in chessmarro.files()
    assert "other settings" in chessmarro.fails(*fake[:-1], 2)
    (chessmarro.folder / "fault").unlink()
    report, done = chessmarro(*fake), searches(chessmarro)
    assert report["resumed"] >= 150 and report["resumed"] + report["searched"] == len(set(done))
    assert labelled(chessmarro).fen.equals(rows.fen) and (labelled(chessmarro).value == 0.5).all()
    assert not [name for name in chessmarro.files() if name.startswith(".")]
