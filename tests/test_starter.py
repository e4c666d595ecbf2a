"""The network that ships: its values, its levels, its reviews, and the jobs that began with the one before."""

import json
import random
import shutil

import chess
import chess.engine
import pytest
from conftest import START, TEST_GAMES, settings
from server import Server

from bench.data import stockfish
from bench.program import CHESSMARRO, ROOT

MAIN_LINES = [
    "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. c3 Nf6 5. d4 exd4 6. cxd4 Bb4+ 7. Bd2 Bxd2+ 8. Nbxd2 d5",
    "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5 7. Bb3 d6 8. c3 O-O",
    "1. e4 c5 2. Nf3 d6 3. d4 cxd4 4. Nxd4 Nf6 5. Nc3 a6 6. Be3 e5 7. Nb3 Be6",
    "1. e4 e6 2. d4 d5 3. Nc3 Bb4 4. e5 c5 5. a3 Bxc3+ 6. bxc3 Ne7",
    "1. e4 c6 2. d4 d5 3. Nc3 dxe4 4. Nxe4 Bf5 5. Ng3 Bg6 6. h4 h6",
    "1. d4 d5 2. c4 e6 3. Nc3 Nf6 4. Bg5 Be7 5. e3 O-O 6. Nf3 h6 7. Bh4 b6",
    "1. d4 Nf6 2. c4 g6 3. Nc3 Bg7 4. e4 d6 5. Nf3 O-O 6. Be2 e5 7. O-O Nc6 8. d5 Ne7",
]


def test_it_is_small_and_finds_mates(chessmarro):
    assert (ROOT / "model/starter.safetensors").stat().st_size < 6e6
    (scores,) = chessmarro("eval", "starter", "--elo", "best", "--on", TEST_GAMES, "--pre-mate", 1)["results"]
    assert scores["top1"] > 0.9


@pytest.mark.parametrize(
    "fen, least, most",
    [
        (START.replace("q", "1", 1), 0.8, 1),
        (START.replace("Q", "1", 1), -1, -0.8),
        ("8/8/4k3/8/8/3NK3/8/8 w - - 0 1", -0.1, 0.1),
        ("8/8/4k3/8/8/3BK3/8/8 b - - 0 1", -0.15, 0.15),
        ("8/8/4k3/8/8/2NNK3/8/8 w - - 0 1", -0.1, 0.1),
    ],
)
def test_it_knows_who_is_winning(chessmarro, fen, least, most):
    assert least <= chessmarro("predict", "starter", fen)["value"] <= most


def ending(piece, rng):
    while True:
        board = chess.Board(None)
        men = map(chess.Piece.from_symbol, ["K", piece, "k"])
        board.set_piece_map(dict(zip(rng.sample(chess.SQUARES, 3), men, strict=True)))
        if board.is_valid():
            return board


@pytest.mark.parametrize("piece", "QR")
def test_level_3_mates_a_lone_king(piece):
    rng, wins = random.Random(0), 0
    with (
        chess.engine.SimpleEngine.popen_uci([CHESSMARRO, "uci", "--level", "3", "--seed", "0"]) as ours,
        chess.engine.SimpleEngine.popen_uci(stockfish()) as theirs,
    ):
        for _ in range(20):
            board = ending(piece, rng)
            while not board.is_game_over(claim_draw=True):
                board.push((ours if board.turn else theirs).play(board, chess.engine.Limit(nodes=5_000)).move)
            wins += board.is_checkmate()
    assert wins >= 19


def test_the_default_judge_marks_no_main_line(chessmarro):
    games = chessmarro.write("lines.pgn", "".join(f"{line} *\n\n" for line in MAIN_LINES))
    moves = [move for game in chessmarro("review", games)["games"] for move in game["moves"]]
    assert len(moves) > 90
    assert [move["name"] for move in moves if move["label"] not in ("best", "good")] == []
    assert "--engine" in chessmarro.messages


def test_the_server_judges_with_an_engine_when_asked(chessmarro):
    with Server(chessmarro, "--engine", stockfish()) as server:
        report = server("POST", "review", {"pgn": "1. f3 e5 2. g4 Qh4# 0-1"})["report"]
    assert "stockfish" in report["judge"].lower()
    assert report["games"][0]["moves"][2]["label"] == "blunder"


def test_its_card_credits_its_teachers(chessmarro):
    assert "model-context.onnx" in chessmarro("publish", "starter", "--to", "out")["files"]
    card = (chessmarro.folder / "out/README.md").read_text()
    assert (
        all(name in card for name in ["Lichess", "Stockfish", "from scratch", "deprecated"])
        and "Selected from that data" not in card
    )


@pytest.mark.parametrize("earlier", ["starter-1", "starter-2"])
def test_a_run_that_began_with_an_earlier_starter_goes_on_with_it(chessmarro, earlier):
    options = TEST_GAMES, "-o", "run", *settings("replay=0", "batch_size=8", "validation_positions=8")
    # A file of that name comes before the built-in network.
    first = chessmarro.write("starter", (ROOT / f"model/{earlier}.safetensors").read_bytes())
    chessmarro("finetune", "starter", *options, "--steps", 1)
    first.unlink()
    assert chessmarro("finetune", "starter", *options, "--steps", 2, "--resume")["steps"] == 2
    assert f"now called {earlier}" in chessmarro.messages
    chessmarro("publish", "run", "--to", "out")
    assert f"Parent model: `{earlier}`" in (chessmarro.folder / "out/README.md").read_text()


@pytest.mark.parametrize("earlier", ["starter-1", "starter-2"])
def test_so_does_a_tournament(chessmarro, earlier):
    options = "classic", "--games", 2, "--nodes", 2, "-o", "cup"
    chessmarro("tournament", f"{earlier},name=starter", *options)
    journal = chessmarro.folder / "cup/games.jsonl"
    head, first, second = journal.read_text().splitlines(keepends=True)
    journal.write_text(head + first)
    # As a release that kept no copies left it.
    shutil.rmtree(chessmarro.folder / "cup/.networks")
    assert chessmarro("tournament", "starter", *options)["resumed"] == 1
    assert f"now called {earlier}" in chessmarro.messages
    assert json.loads(journal.read_text().splitlines()[-1])["moves"] == json.loads(second)["moves"]
