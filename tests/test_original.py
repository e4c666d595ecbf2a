"""The original project's networks, as PyTorch saves and runs them."""

import os
import zipfile

import chess
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from conftest import START, TEST_GAMES, settings

import chessmarro as package
from bench.peers.encoding import planes, policy_index
from bench.peers.original import Final, Plain, Widening

FENS = ["r3k2r/1P6/8/3pP3/8/8/6p1/R3K2R w KQkq d6 0 1", "r3k2r/1P3n2/8/8/2pP4/5N2/1q4p1/R3K2R b Kq d3 0 1"]


def randomised(network):
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            for tensor in [module.running_mean, module.bias.data]:
                tensor.normal_(0, 0.2)
            for tensor in [module.running_var, module.weight.data]:
                tensor.uniform_(0.5, 1.5)
    return network.eval()


@pytest.fixture(scope="module")
def final():
    torch.manual_seed(0)
    return randomised(Final(1))


@torch.no_grad()
def expected(network, board, mirror):
    """The legal moves' logits and the value, got as the original project's client gets them."""
    moves = [move for move in board.legal_moves if move.promotion in [None, chess.QUEEN]]
    turn = 56 * (mirror and board.turn == chess.BLACK)
    policy, value = network(torch.from_numpy(planes(board.mirror() if turn else board)).float()[None])
    shown = [chess.Move(move.from_square ^ turn, move.to_square ^ turn) for move in moves]
    return moves, policy[0, [policy_index(move) for move in shown]], value.item()


def assert_predicts_as(network, mirror, chessmarro, *model):
    for fen in FENS:
        moves, logits, value = expected(network, chess.Board(fen), mirror)
        answer = chessmarro("predict", *model, fen)
        found = np.log([answer["policy"][move.uci()] for move in moves])
        assert found == pytest.approx(logits.log_softmax(0).numpy(), abs=1e-4)
        # The design with no value head answers 0.
        assert answer["value"] == (pytest.approx(value, abs=1e-4) if value else None)


@pytest.mark.parametrize(
    "design, size, mirror",
    [
        (Final, [6], True),
        (Final, [12], True),
        (Plain, [], False),
        (Widening, [], False),
        (Widening, [False], False),
    ],
)
def test_each_design_gives_pytorchs_outputs_and_survives_the_round_trip(chessmarro, design, size, mirror):
    torch.manual_seed(1)
    network = randomised(design(*size))
    torch.save(network.state_dict(), chessmarro.folder / "theirs.pth")
    assert_predicts_as(network, mirror, chessmarro, "theirs.pth")
    assert ("mirrored" in chessmarro.messages) == mirror
    assert ("mirrored" in chessmarro("export", "theirs.pth", "-o", "ours.pth")["convention"]) == mirror
    again = design(*size)
    again.load_state_dict(
        torch.load(chessmarro.folder / "ours.pth", weights_only=True, mmap=True), strict=True
    )
    torch.testing.assert_close(again.state_dict(), network.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("flag", ["--mirror", "--no-mirror"])
def test_the_chosen_mirroring_is_inside_every_export(chessmarro, final, flag):
    torch.save(final.state_dict(), chessmarro.folder / "theirs.pth")
    for ending in ["safetensors", "onnx", "pt"]:
        chessmarro("export", "theirs.pth", flag, "-o", f"ours.{ending}")
    assert_predicts_as(final, flag == "--mirror", chessmarro, "ours.safetensors")
    batch = np.stack([planes(chess.Board(fen)) for fen in FENS]).astype(np.float32)
    by_onnx = onnxruntime.InferenceSession(chessmarro.folder / "ours.onnx").run(None, {"planes": batch})
    by_script = [
        output.numpy() for output in torch.jit.load(chessmarro.folder / "ours.pt")(torch.from_numpy(batch))
    ]
    for policies, values in [by_onnx, by_script]:
        for fen, policy, (value,) in zip(FENS, policies, values, strict=True):
            moves, logits, own_value = expected(final, chess.Board(fen), flag == "--mirror")
            assert policy[[policy_index(move) for move in moves]] == pytest.approx(logits.numpy(), abs=1e-4)
            assert value == pytest.approx(own_value, abs=1e-4)


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def as_from_a_gpu(path):
    with zipfile.ZipFile(path) as archive:
        records = {name: archive.read(name) for name in archive.namelist()}
    (name,) = (name for name in records if name.endswith("data.pkl"))
    assert b"X\3\0\0\0cpu" in records[name]
    records[name] = records[name].replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:0")
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in records.items():
            archive.writestr(name, content)


def test_every_way_of_saving_reads_alike_and_runs_no_code(chessmarro, final):
    weights, path = final.state_dict(), chessmarro.folder / "theirs.pth"
    optimizer = torch.optim.Adam(final.parameters())
    optimizer.state[final.value_fc2.bias] = {"exp_avg": torch.zeros(1)}
    checkpoint = {
        "epoch": 3,
        "loss": np.float64(1),
        "optimizer": optimizer.state_dict(),
        "hook": MakesFolder(),
    }
    torch.save(weights, path)
    plain = chessmarro("predict", path, FENS[1])
    for content, options in [
        ({f"module._orig_mod.{name}": tensor for name, tensor in weights.items()}, {}),
        (
            checkpoint | {"model_state_dict": {f"module.{name}": tensor for name, tensor in weights.items()}},
            {},
        ),
        ({"state_dict": weights, "ema": Final(1).state_dict()}, {"pickle_protocol": 4}),
        (
            {name: tensor.double() for name, tensor in weights.items()},
            {"_use_new_zipfile_serialization": False},
        ),
        (
            {
                name: t.to(memory_format=torch.channels_last) if t.dim() == 4 else t
                for name, t in weights.items()
            },
            {},
        ),
        (final, {}),
    ]:
        torch.save(content, path, **options)
        assert chessmarro("predict", path, FENS[1]) == plain
    as_from_a_gpu(path)
    assert chessmarro("predict", path, FENS[1]) == plain
    assert chessmarro.files() == ["theirs.pth"]


def test_files_that_hold_no_such_network_are_named(chessmarro, final):
    weights, path = final.state_dict(), chessmarro.folder / "theirs.pth"
    for content, cause in [
        (torch.nn.Linear(2, 2).state_dict(), "not named as"),
        (
            {name: tensor for name, tensor in weights.items() if name != "policy_fc.bias"},
            "policy_fc.bias is missing",
        ),
        (
            weights | {"conv_input.weight": torch.zeros(1).expand(20_000, 77, 30, 30)},
            "conv_input.weight is [",
        ),
        ({"first": weights, "second": weights}, "several networks"),
    ]:
        torch.save(content, path)
        assert cause in chessmarro.fails("predict", path, START)
    assert "cut short" in chessmarro.fails(
        "predict", chessmarro.write("cut.pth", path.read_bytes()[:-999]), START
    )
    assert "original project" in chessmarro.fails("predict", "starter", START, "--mirror")


def test_the_preset_trains_the_network_that_their_class_loads(chessmarro):
    quick = settings("batch_size=8", "validation_positions=8", "precision=fp32")
    chessmarro("train", TEST_GAMES, "-o", "run", "--config", "chessmarro-6", "--steps", 2, *quick)
    chessmarro("export", "run", "-o", "ours.pth")
    network = Final(6).eval()
    network.load_state_dict(torch.load(chessmarro.folder / "ours.pth"), strict=True)
    assert_predicts_as(network, True, chessmarro, "run")


@pytest.mark.parametrize("mirror", [True, False])
def test_a_trained_networks_mirroring_is_found_as_it_loads(chessmarro, dataset, mirror):
    rows = pd.read_parquet(dataset, columns=["fen", "move"]).sample(4_000, random_state=0)
    boards, moves = [], []
    for fen, move in zip(rows.fen, map(chess.Move.from_uci, rows.move), strict=True):
        turn = 56 * (mirror and " b " in fen)
        boards.append(chess.Board(fen).mirror().fen() if turn else fen)
        moves.append(policy_index(chess.Move(move.from_square ^ turn, move.to_square ^ turn)))
    inputs, targets = torch.from_numpy(package.encode(boards)).float(), torch.tensor(moves)
    torch.manual_seed(0)
    network = Final(0)
    optimizer = torch.optim.Adam(network.parameters(), 5e-4)
    for batch in torch.arange(len(rows)).split(100):
        legal = inputs[batch, 13:].flatten(1) > 0
        logits = network(inputs[batch])[0].masked_fill(~legal, -1e4)
        torch.nn.functional.cross_entropy(logits, targets[batch]).backward()
        optimizer.step()
        optimizer.zero_grad()
    torch.save(network.eval().state_dict(), chessmarro.folder / "theirs.pth")
    assert_predicts_as(network, mirror, chessmarro, "theirs.pth")
    assert "neither way" not in chessmarro.messages
