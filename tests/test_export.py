"""Exports, run by onnxruntime and PyTorch on planes from python-chess."""

import chess
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import scorer
import torch
from conftest import START, TEST_GAMES, Program, slow

from bench.peers.encoding import planes, policy_index


@pytest.fixture(scope="module")
def positions(run, dataset):
    """37 positions of both colours, with the model's own answers."""
    fens = ["r3k2r/1P6/8/3pP3/8/8/6p1/R3K2R w KQkq d6 0 1", *pd.read_parquet(dataset).fen[3:400:11][:36]]
    assert len(fens) == 37 and 10 < sum(" b " in fen for fen in fens) < 27
    return [(chess.Board(fen), Program(run)("predict", run, fen)) for fen in fens]


def onnx_runner(path):
    onnx.checker.check_model(path, full_check=True)
    assert "BatchNormalization" not in {node.op_type for node in onnx.load(path).graph.node}
    session = onnxruntime.InferenceSession(path)
    return lambda batch: session.run(["policy", "value"], {"planes": batch})


def torchscript_runner(path):
    module = torch.jit.load(path)
    return lambda batch: [output.numpy() for output in module(torch.from_numpy(batch))]


@pytest.mark.parametrize("name, runner", [("network.onnx", onnx_runner), ("network.pt", torchscript_runner)])
@pytest.mark.parametrize("size", [1, 37])
def test_exports_reproduce_the_model(chessmarro, run, positions, name, runner, size):
    assert chessmarro("export", run, "-o", name)["max_error"] < 1e-4
    network = runner(chessmarro.folder / name)
    for start in range(0, 37, size):
        batch = positions[start : start + size]
        policy, value = network(np.stack([planes(board) for board, _ in batch]).astype(np.float32))
        assert (policy.shape, value.shape) == ((size, 4096), (size, 1))
        for logits, (own_value,), (board, answer) in zip(policy, value, batch, strict=True):
            moves = [move for move in board.legal_moves if move.promotion in [None, chess.QUEEN]]
            assert set(answer["policy"]) == {move.uci() for move in moves}
            exported = torch.from_numpy(logits[[policy_index(move) for move in moves]]).log_softmax(0).numpy()
            assert exported == pytest.approx(
                np.log([answer["policy"][move.uci()] for move in moves]), abs=1e-4
            )
            assert own_value == pytest.approx(answer["value"], abs=1e-4)
            assert answer["move"] == moves[exported.argmax()].uci()


@pytest.mark.parametrize("ending", ["onnx", "pt"])
def test_a_rating_is_fixed_or_a_second_input(chessmarro, run, ending):
    board = chess.Board()
    batch = np.stack([planes(board)] * 2).astype(np.float32)
    ratings = np.array([[1100], [1900]], dtype=np.float32)
    chessmarro("export", run, "-o", f"both.{ending}", "--elo-input")
    if ending == "onnx":
        session = onnxruntime.InferenceSession(chessmarro.folder / "both.onnx")
        policies, values = session.run(None, {"planes": batch, "elo": ratings})
    else:
        outputs = torch.jit.load(chessmarro.folder / "both.pt")(
            torch.from_numpy(batch), torch.from_numpy(ratings)
        )
        policies, values = (output.numpy() for output in outputs)
    assert np.abs(policies[0] - policies[1]).max() > 1e-2
    for elo, policy, (value,) in zip([1100, 1900], policies, values, strict=True):
        chessmarro("export", run, "-o", f"{elo}.{ending}", "--elo", elo)
        runner = onnx_runner if ending == "onnx" else torchscript_runner
        assert runner(chessmarro.folder / f"{elo}.{ending}")(batch)[0][1] == pytest.approx(policy, abs=1e-4)
        assert chessmarro("predict", run, START, "--elo", elo)["value"] == pytest.approx(value, abs=1e-4)


def test_our_own_network_survives_a_state_dict(chessmarro, run):
    assert chessmarro("export", run, "-o", "tower.pth")["max_error"] == 0 and "warning" in chessmarro.messages
    assert "squares" in torch.load(chessmarro.folder / "tower.pth")
    assert chessmarro("predict", "tower.pth", START) == chessmarro("predict", run, START)


def test_a_finished_game_has_no_move(chessmarro, run):
    answer = chessmarro("predict", run, "7k/6Q1/6K1/8/8/8/8/8 b - - 0 1")
    assert (answer["move"], answer["policy"], answer["value"]) == (None, {}, -1)


def test_damaged_foreign_and_newer_models_are_clear_errors(chessmarro, run, dataset):
    whole = (run / "model.safetensors").read_bytes()
    newer = whole.replace(b'\\"version\\":3', b'\\"version\\":9')
    assert newer != whole
    for content, cause in [
        (whole[:-99], "cut short"),
        (dataset.read_bytes(), "not a Chessmarro"),
        (newer, "newer"),
    ]:
        assert cause in chessmarro.fails("predict", chessmarro.write("model.safetensors", content), START)


def test_export_replaces_nothing(chessmarro, run):
    kept = chessmarro.write("network.onnx", "mine")
    assert "--force" in chessmarro.fails("export", run, "-o", kept) and kept.read_text() == "mine"
    assert ".onnx" in chessmarro.fails("export", run, "-o", "network.txt")


@pytest.mark.parametrize(
    "job",
    [
        # The first would fail later for another cause, and the others would not end.
        ("export", "starter", "--elo-input", "-o", "notes/network.pth"),
        ("finetune", "starter", TEST_GAMES, "--steps", 10**8, "-o", "notes/run"),
        ("train", TEST_GAMES, "--steps", 10**8, "-o", "notes/run"),
        ("tournament", "level:2", "level:1", "--games", 10**5, "-o", "notes/cup"),
    ],
    ids=lambda job: job[0],
)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(chessmarro, job):
    notes = chessmarro.write("notes", "mine")
    assert "notes: is a file, so nothing can be saved in it" in chessmarro.fails(*job)
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("precision, least, largest", [("fp16", 0.995, 0.55), ("int8", 0.97, 0.45)])
@pytest.mark.parametrize(
    "calibration, source, count",
    [
        ("generated/other-games.pgn.zst", "generated/games.pgn.zst", 500),
        slow("games/lichess-clk-eval-sample.pgn.zst", "games/lichess-rating-bands.pgn.zst", 2_000),
    ],
)
def test_fewer_bits_keep_the_move_under_onnxruntime(
    chessmarro, find, calibration, source, count, precision, least, largest
):
    _, rows = chessmarro.prepare(find(source), "--sample", 0.2)
    boards = [chess.Board(fen) for fen in rows.fen.sample(count, random_state=0)]
    whole = chessmarro("export", "starter", "-o", "fp32.onnx")
    flags = "--precision", precision, "--calibrate", find(calibration)
    fewer = chessmarro("export", "starter", "-o", "fewer.onnx", *flags)
    onnx.checker.check_model(chessmarro.folder / "fewer.onnx", full_check=True)
    moves = [
        [next(iter(policy)) for policy, _ in scorer.answers(chessmarro.folder / name, boards)]
        for name in ["fp32.onnx", "fewer.onnx"]
    ]
    same = np.mean([a == b for a, b in zip(*moves, strict=True)])
    print(f"{precision} keeps {same:.2%} of the moves")
    assert same >= least and fewer["same_best_move"] == pytest.approx(same, abs=0.02)
    assert fewer["bytes"] < largest * whole["bytes"] and fewer["max_error"] > whole["max_error"]
    assert whole["same_best_move"] == 1


@pytest.mark.parametrize(
    "name, precision, tolerance",
    [("a.onnx", "fp32", 1e-5), ("a.onnx", "fp16", 3e-3), ("a.onnx", "int8", 3e-2)]
    + [("a.safetensors", "fp16", 3e-3), ("a.pth", "fp16", 3e-3)],
)
def test_exports_load_back(chessmarro, run, name, precision, tolerance):
    flags = "--precision", precision, *["--elo-input"] * name.endswith(".onnx")
    assert chessmarro("export", run, "-o", name, *flags)["precision"] == precision
    expected, found = (chessmarro("predict", model, START, "--elo", 1100) for model in [run, name])
    assert found["policy"] == pytest.approx(expected["policy"], abs=tolerance)
    assert found["value"] == pytest.approx(expected["value"], abs=tolerance)


def test_torchscript_in_fp16_keeps_its_outside(chessmarro, run):
    chessmarro("export", run, "-o", "half.pt", "--precision", "fp16", "--elo-input")
    batch = torch.from_numpy(planes(chess.Board())[None]).float()
    policy, value = torch.jit.load(chessmarro.folder / "half.pt")(batch, torch.tensor([[1500.0]]))
    assert policy.dtype == torch.float32
    assert value.item() == pytest.approx(chessmarro("predict", run, START)["value"], abs=1e-2)
    assert "only .onnx" in chessmarro.fails("export", run, "-o", "a.pt", "--precision", "int8")


def test_a_changed_export_runs_as_it_now_is_and_a_broken_one_is_refused(chessmarro, run):
    chessmarro("export", run, "-o", "a.onnx")
    model = onnx.load(chessmarro.folder / "a.onnx")
    whole = model.SerializeToString()
    assert chessmarro("predict", chessmarro.write("saved-again.onnx", whole), START)["move"]
    next(node for node in model.graph.node if node.op_type == "Relu").op_type = "Tanh"
    edited = model.SerializeToString()
    del model.metadata_props[:]
    unchanged = chessmarro("predict", run, START)["policy"]
    for content in [edited, model.SerializeToString()]:
        assert chessmarro("predict", chessmarro.write("b.onnx", content), START)["policy"] != pytest.approx(
            unchanged, abs=1e-4
        )
        assert "rten" in chessmarro.messages
        assert ("has changed since" in chessmarro.messages) == (content is edited)
    for content, cause in [
        (whole[:-999], "cut short"),
        (whole.replace(b'"version":3', b'"version":9'), "newer"),
    ]:
        assert cause in chessmarro.fails("predict", chessmarro.write("b.onnx", content), START)
