"""What a network is told of the game: the same everywhere, and nothing that comes later."""

import re
import runpy
import subprocess

import chess
import chess.pgn
import games
import lc0
import numpy as np
import pandas as pd
import pytest
import torch
from server import Server

import chessmarro as package
from bench.program import settings
from chessmarro.torch import Network

SETS = ["moves", "opponent", "clock", "time_control", "castling", "repetition", "fifty_moves", "best_play"]
CONTEXT = ["fen", "history", "rating", "opponent_rating", "clock", "time_control", "best_play"]
RATINGS = {chess.WHITE: 1250, chess.BLACK: 2050}
BRIEFLY = "--steps", 30, *settings("batch_size=32", "validation_positions=32")


@pytest.fixture(scope="session")
def seeing(build_once, dataset):
    """A run that reads every input set."""
    command = (
        "train",
        dataset,
        "-o",
        "run",
        "--config",
        "tiny",
        *BRIEFLY,
        *settings("rating=1500", "inputs=all"),
    )
    return build_once("seeing", lambda program: program(*command)) / "run"


def clock_after(ply):
    return 300 * 0.8 ** (ply + 1) // 1


def pgn_of(plies):
    """The first of the written games, with ratings and clocks, up to a ply."""
    game = chess.pgn.Game({"WhiteElo": "1250", "BlackElo": "2050", "TimeControl": "300+2", "Result": "*"})
    node = game
    for ply, move in enumerate(games.WRITTEN[0][1].split()[:plies]):
        node = node.add_variation(node.board().parse_san(move))
        node.set_clock(clock_after(ply))
    return f"{game}\n\n"


def test_a_game_cut_off_gives_the_inputs_that_the_whole_game_does(chessmarro):
    def read(plies):
        _, rows = chessmarro.prepare(chessmarro.write("game.pgn", pgn_of(plies)))
        batches = package.Batches(chessmarro.folder / "out.parquet", split="all")
        (batch,) = batches.with_inputs(["elo", "lc0", *SETS])
        arrays = [batch.planes, *batch.inputs.values()]
        return rows[CONTEXT], {b"".join(item[row].tobytes() for item in arrays) for row in range(len(rows))}

    all_rows, all_inputs = read(None)
    assert all_rows.history.str.contains("again").any() and len(all_inputs) == len(all_rows)
    for plies in range(1, len(all_rows)):
        rows, inputs = read(plies)
        pd.testing.assert_frame_equal(rows, all_rows[:plies], check_dtype=False)
        assert inputs < all_inputs


@pytest.mark.parametrize("plies", [9, 20])
def test_every_way_in_gives_the_same_answer(chessmarro, seeing, plies):
    board = games.boards()[plies]
    elo, opponent, clock = RATINGS[board.turn], RATINGS[not board.turn], clock_after(plies - 2)
    told = {"opponent_elo": opponent, "clock": clock, "time_control": "300+2"}
    model = package.load(seeing)
    policy = model.predict(board, elo=elo, **told).policy
    same = pytest.approx(policy, abs=1e-5)
    assert model.predict(board.fen(), elo=elo, **told).policy != same
    assert all(model.predict(board, elo=elo, **told | {key: None}).policy != same for key in told)

    flags = "--elo", elo, "--opponent-elo", opponent, "--clock", clock, "--game-time", "300+2"
    written = chess.Board().variation_san(board.move_stack)
    assert chessmarro("predict", seeing, "startpos", "--moves", written, *flags)["policy"] == same

    # A row stands alone, whatever pandas did to the others.
    _, rows = chessmarro.prepare(chessmarro.write("game.pgn", pgn_of(None)))
    rows.iloc[[plies]].to_parquet(chessmarro.folder / "row.parquet")
    assert chessmarro("predict", seeing, "row.parquet")["predictions"][0]["policy"] == same
    chessmarro("prepare", "row.parquet", "-o", "alone.parquet")
    (batch,) = package.Batches(chessmarro.folder / "alone.parquet", split="all").with_inputs(model.inputs)
    logits = Network(model)(batch.planes, **batch.inputs)[0][0]
    shares = logits[[package.move_index(board, move) for move in policy]].softmax(0)
    assert dict(zip(policy, shares.tolist(), strict=True)) == same

    with Server(chessmarro, "--model", seeing) as server:
        moves = games.moves_of(board).split()
        request = {"fens": [chess.STARTING_FEN], "moves": [moves], "elo": elo, "context": told}
        (answer,) = server("POST", "evaluate", request)
        assert {item["move"]: item["share"] for item in answer["policy"]} == same
        # A player is not told its opponent's rating.
        same = pytest.approx(model.predict(board, elo=elo, **told | {"opponent_elo": None}).policy, abs=1e-5)
        request = {"moves": moves, "elo": elo, "context": told, "nodes": 1, "lines": 99}
        lines = server("POST", "move", request)["lines"]
        assert {line["moves"][0]: line["share"] for line in lines} == same

    with chessmarro.start("uci", seeing, stdin=subprocess.PIPE) as engine:
        options = {"UCI_LimitStrength": True, "UCI_Elo": elo, "VerboseMoveStats": True}
        options["UCI_Opponent"] = f"none {opponent} human owl"
        commands = [f"setoption name {name} value {value}" for name, value in options.items()]
        commands += ["position startpos", "go wtime 300000 btime 300000 winc 2000 binc 2000 nodes 1"]
        commands += [f"position startpos moves {games.moves_of(board)}"]
        commands += [f"go wtime {1000 * clock:.0f} btime {1000 * clock:.0f} nodes 1"]
        for command in commands:
            print(command, file=engine.stdin, flush=True)
            if command.startswith("go"):
                said = "".join(iter(lambda: re.sub("^bestmove.*\n", "", engine.stdout.readline()), ""))
    assert {
        move: float(share) for move, share in re.findall(r"string (\w+) visits \d+ share (\S+)", said)
    } == same


def test_best_play_is_what_puzzles_and_engines_teach(chessmarro, seeing):
    puzzle = "PuzzleId,FEN,Moves,Rating\na,6k1/5ppp/8/8/8/8/r7/1R2K3 b - - 0 1,a2a3 b1b8,900\n"
    _, rows = chessmarro.prepare(chessmarro.write("puzzles.csv", puzzle))
    assert rows[["move", "history", "best_play"]].values.tolist() == [["b1b8", "a2a3", True]]
    policy = chessmarro("predict", seeing, "out.parquet", "--elo", "best")["predictions"][0]["policy"]
    asked = "6k1/5ppp/8/8/8/8/r7/1R2K3 b - - 0 1", "--moves", "Ra3"
    assert chessmarro("predict", seeing, *asked, "--elo", "best")["policy"] == pytest.approx(policy, abs=1e-5)
    assert chessmarro("predict", seeing, *asked, "--elo", 2800)["policy"] != pytest.approx(policy, abs=1e-5)


def test_bad_context_is_named(chessmarro, seeing, dataset):
    assert "word 2 of --moves" in chessmarro.fails("predict", seeing, "startpos", "--moves", "1. e4 e4")
    assert "from 1 to 4000" in chessmarro.fails("predict", seeing, "startpos", "--opponent-elo", 0)
    assert "seconds" in chessmarro.fails("predict", seeing, "startpos", "--clock", "nan")
    assert "one FEN" in chessmarro.fails("predict", seeing, dataset, "--moves", "e4")
    chessmarro("predict", "starter-1", "startpos", "--clock", 5)
    assert "--clock changes nothing" in chessmarro.messages
    assert "the sets are" in chessmarro.fails("train", dataset, "-o", "run", "--set", "inputs=weather")


def test_a_grown_network_starts_with_its_parents_answers(chessmarro, run, dataset):
    growth = settings("inputs=all", "blocks=7", "rating=1500")
    still = settings("learning_rate=1e-12", "replay=0", "batch_size=8", "validation_positions=8")
    boards = games.boards()
    for parent in ["starter-1", run]:
        chessmarro("finetune", parent, dataset, "-o", "grown", "--force", "--steps", 1, *growth, *still)
        before, after = package.load(parent), package.load(chessmarro.folder / "grown")
        assert after.inputs == ["elo", *SETS] and after.parameters > before.parameters
        for old, new in zip(before.predict_all(boards), after.predict_all(boards, clock=9), strict=True):
            assert new.policy == pytest.approx(old.policy, abs=1e-5)
    assert "not remove them" in chessmarro.fails(
        "finetune", "starter", dataset, "-o", "less", "--set", "blocks=1"
    )


def test_a_grown_network_learns_its_new_inputs(chessmarro, dataset):
    chessmarro(
        "finetune", "starter-1", dataset, "-o", "grown", *BRIEFLY, *settings("inputs=moves", "replay=0")
    )
    model, board = package.load(chessmarro.folder / "grown"), games.boards()[5]
    assert model.predict(board).policy != pytest.approx(model.predict(board.fen()).policy, abs=1e-4)


def test_an_export_takes_only_planes_unless_asked(chessmarro, seeing):
    assert chessmarro("export", seeing, "-o", "bare.onnx")["inputs"] == ["planes"]
    inputs = chessmarro("export", seeing, "-o", "all.pt", "--context")["inputs"]
    assert sorted(inputs) == sorted(["planes", "elo", *SETS])
    chessmarro.prepare(chessmarro.write("game.pgn", pgn_of(None)))
    (batch,) = package.Batches(chessmarro.folder / "out.parquet", split="all").with_inputs(["elo", *SETS])
    arrays = batch.inputs | {"planes": batch.planes}
    script = torch.jit.load(chessmarro.folder / "all.pt")
    found = script(*(torch.from_numpy(arrays[name]).float() for name in inputs))
    torch.testing.assert_close(found, Network(seeing)(batch.planes, **batch.inputs), atol=1e-4, rtol=0)
    assert "no further inputs" in chessmarro.fails("export", "starter-1", "-o", "starter.onnx", "--context")


@pytest.mark.parametrize("kind", ["sets", "lc0"])
def test_the_cards_example_builds_the_inputs(chessmarro, seeing, kind, monkeypatch):
    model = seeing if kind == "sets" else chessmarro.write("small.pb.gz", lc0.random_file(True, True, True))
    chessmarro("publish", model, "--to", "out")
    monkeypatch.chdir(chessmarro.folder / "out")
    blocks = re.findall(r"```python\n(.*?)```", (chessmarro.folder / "out/README.md").read_text(), re.DOTALL)
    script = runpy.run_path(chessmarro.write("card.py", "".join(blocks)))
    session, ours = script["session"], package.load(model)
    for number, board in enumerate(games.boards()):
        told, given = {}, {}
        if kind == "sets":
            told = {"elo": 900 + number, "opponent_elo": 500 + 40 * number, "clock": 1.13**number - 1}
            given = told | {"time_control": (20 + number**2, number % 3)}
            told["time_control"] = "{}+{}".format(*given["time_control"])
        inputs = script["further_inputs"](board, **given)
        prediction = ours.predict(board, **told)
        assert str(script["best_move"](board, inputs)) == prediction.move
        planes = package.encode([board]).astype(np.float32)
        assert session.run(["value"], inputs | {"planes": planes})[0] == pytest.approx(
            prediction.value, abs=1e-5
        )
