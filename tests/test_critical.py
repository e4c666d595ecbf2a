"""Critical positions of games that end in a resignation, and whose they are."""

import random

import chess
import chess.engine
import pytest

from bench.data import stockfish

# White passes over a mate in one, wins the queen by a fork, and Black resigns.
RESIGNED = """[White "owl"]
[Black "fox"]
[Date "1999.01.01"]

1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qf3 Nd4 5. Qd1 Nxe4 6. Nf3 Nxf3+ 7. Qxf3 Nc5 8. d3 a6 1-0

[White "hare"]
[Black "owl"]

1. e4 e5 2. Nf3 Qh4 3. Nxh4 1-0

[White "hare"]
[Black "fox"]

1. d4 d5 2. c4 c6 1-0
"""


def test_proved_mates_and_clear_last_moves_are_kept_from_games_and_from_their_dataset(chessmarro):
    chessmarro.write("games.pgn", RESIGNED)
    report, rows = chessmarro.prepare("games.pgn", "--critical", 3)
    assert rows.best.tolist() == rows.move.tolist()
    assert {"h5f7", "f3f7", "f3h4"} <= set(rows.move) and (report["games"], report["records"]) == (2, 3)
    for row in rows[rows.plies_to_mate == 1].itertuples():
        board = chess.Board(row.fen)
        board.push_uci(row.move)
        assert board.is_checkmate()
    assert report["positions"] + report["positions_left_out"]["critical"] == 25
    chessmarro("prepare", "games.pgn", "-o", "all.parquet")
    assert chessmarro.prepare("all.parquet", "--critical", 3)[1].fen.tolist() == rows.fen.tolist()
    assert chessmarro.prepare("games.pgn", "--critical", 3, "--limit", 1)[0]["games"] == 1


def test_the_count_of_games_is_of_those_that_gave_a_position(chessmarro):
    chessmarro.write("games.pgn", RESIGNED + "\n1. f3 e5 2. g4 Qh4# 0-1\n")
    assert chessmarro.prepare("games.pgn", "--pre-mate", 2)[0]["games"] == 1


def test_boards_and_groups_name_the_players_and_a_dataset_does_not(chessmarro, run):
    chessmarro.write("games.pgn", RESIGNED)
    (result,) = chessmarro("eval", run, "--on", "games.pgn", "--by-player", "--html", "page.html")["results"]
    moves = {group["name"]: group["positions"] for group in result["groups"] if group["split"] == "player"}
    assert moves == {"owl": 10, "fox": 10, "hare": 5}
    assert "owl – fox, 1999, move " in (chessmarro.folder / "page.html").read_text()
    chessmarro.prepare("games.pgn")
    assert "name no players" in chessmarro.fails("eval", run, "--on", "out.parquet", "--by-player")


@pytest.mark.slow
def test_stockfish_agrees_with_the_answers_in_masters_games(chessmarro, data):
    games = data / "masters/historic-masters.pgn.zst", "--result", "decisive", "--sample", "5%"
    decisive = chessmarro.prepare(*games)[0]["games"]
    report, rows = chessmarro.prepare(*games, "--critical", 3)
    assert report["games"] > decisive / 3
    sample = random.Random(0).sample(list(rows.itertuples()), 300)
    with chess.engine.SimpleEngine.popen_uci(stockfish()) as engine:
        choices = [
            engine.play(chess.Board(row.fen), chess.engine.Limit(nodes=200_000)).move for row in sample
        ]
    agreed = sum(move.uci() in row.best.split() for move, row in zip(choices, sample, strict=True))
    print(f"{report['games']} of {decisive} games; Stockfish agrees with {agreed} of {len(sample)}")
    assert agreed >= 0.95 * len(sample)
