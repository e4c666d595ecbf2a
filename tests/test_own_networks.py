"""Networks that were built in PyTorch, and ours as PyTorch modules."""

import chess
import games
import lc0
import numpy as np
import onnx
import pytest
import torch
from conftest import SAMPLE, START
from onnx import helper
from own_networks import endless_network, handmade, linear_network
from server import Server
from torch import nn

import chessmarro as package
from bench.program import settings
from chessmarro.torch import Network, legal_moves, loss, save


class Own(nn.Module):
    def __init__(self, has_value=True, moves=64):
        super().__init__()
        torch.manual_seed(0)
        self.has_value = has_value
        self.body = nn.Sequential(nn.Conv2d(77, 8, 3, padding=1), nn.BatchNorm2d(8), nn.GELU())
        self.policy = nn.Sequential(nn.Conv2d(8, moves, 1), nn.Flatten())
        self.value = nn.Sequential(nn.Flatten(), nn.Linear(512, 1), nn.Tanh())

    def forward(self, planes):
        x = self.body(planes)
        return (self.policy(x), self.value(x)) if self.has_value else self.policy(x)


def exported(module, path, batch=None):
    """By the older of PyTorch's two exporters; `save` uses the newer."""
    axes = None if batch else {"x": {0: "n"}}
    example = (torch.zeros(batch or 1, 77, 8, 8),)
    torch.onnx.export(module.eval(), example, path, input_names=["x"], dynamic_axes=axes, dynamo=False)
    return path


def assert_same(module, model):
    # These FENs say nothing that the planes do not.
    boards = [chess.Board(f"{board.board_fen()} {'bw'[board.turn]} KQkq -").fen() for board in games.boards()]
    boards = [fen for fen in boards if fen != START]
    outputs = module.eval()(torch.from_numpy(package.encode(boards)).float())
    policy, values = (outputs, [None] * len(boards)) if isinstance(outputs, torch.Tensor) else outputs
    for logits, value, ours in zip(policy, values, model.predict_all(boards), strict=True):
        shares = logits[[package.move_index(ours.fen, move) for move in ours.policy]].softmax(0)
        assert [*ours.policy.values()] == pytest.approx(shares.tolist(), abs=1e-4)
        assert ours.value == (None if value is None else pytest.approx(value.item(), abs=1e-4))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("batch, has_value", [(None, False), (1, True), (5, False)])
def test_a_file_answers_as_its_module_does(tmp_path, batch, has_value):
    module = Own(has_value)
    assert_same(module, package.load(exported(module, tmp_path / "own.onnx", batch)))


def test_save_writes_a_model_or_nothing(tmp_path):
    module = Own().train()
    model = save(module, tmp_path / "own.onnx")
    assert module.training
    assert_same(module, model)
    for name, bad, advice in [("own.onnx", module, "force"), ("own.pt", module, ".onnx")]:
        with pytest.raises(package.Error, match=advice):
            save(bad, tmp_path / name)
    with pytest.raises(package.Error, match=r"\[\d+, 640\].*\[n, 4096\]"):
        save(Own(moves=10), tmp_path / "short.onnx")
    assert [path.name for path in tmp_path.iterdir()] == ["own.onnx"]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_it_is_a_model_for_all_but_fine_tuning(chessmarro, dataset):
    file = exported(Own(), chessmarro.folder / "own.onnx")
    policy = chessmarro("predict", file, START)["policy"]
    assert chessmarro("predict", file, START, "--nodes", 20)["move"] in policy
    assert chessmarro("eval", file, "starter", "--on", "classics")["results"][0]["positions"] > 0
    assert (
        len(chessmarro("tournament", file, "starter", "--games", 2, "--nodes", 2, "-o", "cup")["standings"])
        == 2
    )
    chessmarro("review", SAMPLE, "--games", 1, "--model", file, "--nodes", 2, "-o", "review.html")
    assert chessmarro("bench", file, "--time", "10ms")["backend"] == "rten"
    briefly = "--steps", 3, *settings("batch_size=16", "validation_positions=16")
    chessmarro("train", dataset, "-o", "pupil", "--config", "tiny", "--teacher", file, *briefly)
    chessmarro("publish", file, "--to", "out")
    assert (chessmarro.folder / "out/model.onnx").read_bytes() == file.read_bytes()
    assert "not fine-tuned" in chessmarro.fails("finetune", file, dataset, "-o", "tuned")


@pytest.mark.parametrize(
    "conventions",
    [
        {"policy": "Softmax"},
        {"policy": "LogSoftmax"},
        {"value": "Sigmoid"},
        {"value": "Shifted"},
        {"is_whites": True},
        {"policy": "Softmax", "value": "Sigmoid", "is_whites": True},
    ],
    ids=str,
)
def test_each_way_of_writing_the_outputs_gives_the_same_answers(chessmarro, conventions):
    chessmarro.write("plain.onnx", linear_network())
    chessmarro.write("other.onnx", linear_network(**conventions))
    for fen, pawns_ahead in [("4k3/8/8/8/8/8/r7/6K1 w - -", -5), ("4k3/8/8/8/8/8/r7/6K1 b - -", 5)]:
        plain, other = (chessmarro("predict", file, fen) for file in ["plain.onnx", "other.onnx"])
        assert other["policy"] == pytest.approx(plain["policy"], abs=1e-5)
        assert other["value"] == pytest.approx(np.tanh(pawns_ahead / 5), abs=1e-5)


def test_a_value_that_is_missing_constant_or_unbounded_is_not_taken_for_one(chessmarro):
    for value in [None, "Constant", "Tanh", "Centipawns"]:
        chessmarro.write(f"{value}.onnx", linear_network(value=value))
    files = "None.onnx", "Constant.onnx", "Tanh.onnx"
    missing, constant, sound = chessmarro("eval", *files, "--on", SAMPLE, "--limit", 300)["results"]
    assert missing["value_mse"] is None and constant["value_mse"] > constant["value_variance"] > 0
    assert constant["value_calibration_error"] is None and sound["value_calibration_error"] > 0
    assert "tanh or a sigmoid" in chessmarro.fails("predict", "Centipawns.onnx", START)


def test_weights_may_be_in_a_file_beside_the_network(chessmarro):
    module = Own().eval()
    file = chessmarro.folder / "own.onnx"
    torch.onnx.export(module, (torch.zeros(1, 77, 8, 8),), file, dynamo=True, verbose=False)
    assert_same(module, package.load(file))
    chessmarro("export", file, "-o", "elsewhere/whole.onnx")
    (chessmarro.folder / "own.onnx.data").unlink()
    assert_same(module, package.load(chessmarro.folder / "elsewhere/whole.onnx"))
    assert "own.onnx.data" in chessmarro.fails("predict", file, START)
    chessmarro.write("own.onnx", file.read_bytes().replace(b"own.onnx.data", b"../../../data"))
    assert "plain file name" in chessmarro.fails("predict", file, START)


def test_a_folders_bad_files_are_named_and_left_out(chessmarro):
    for name in ["ana", "ben"]:
        chessmarro.write(f"class/{name}.onnx", linear_network())
    chessmarro.write(
        "class/shape.onnx", handmade([helper.make_node("Flatten", ["x"], ["y"])]).SerializeToString()
    )
    chessmarro.write("class/text.safetensors", "my homework")
    played = chessmarro("tournament", "class", "--games", 2, "--nodes", 1, "-o", "cup")
    assert len(played["standings"]) == 2 and played["left_out"] == [
        "class/shape.onnx",
        "class/text.safetensors",
    ]
    assert "shape.onnx: " in chessmarro.fails(
        "eval", "class/ana.onnx", "class/shape.onnx", "--on", "classics"
    )
    chessmarro.write("class/endless.onnx", endless_network())
    report = chessmarro("eval", "class", "--on", "classics")
    assert [result["model"] for result in report["results"]] == ["class/ana.onnx", "class/ben.onnx"]
    assert "class/endless.onnx is left out" in report["warnings"][0] and "seconds" in report["warnings"][0]


def test_a_wrong_shape_shows_the_right_one(chessmarro):
    flatten = [helper.make_node("Flatten", ["x"], ["y"])]
    for shape, expected, found in [
        ((1, 12, 8, 8), "[batch, 77, 8, 8]", "[1, 12, 8, 8]"),
        ((1, 77, 8, 8), "[batch, 4096]", "[1, 4928]"),
    ]:
        chessmarro.write("wrong.onnx", handmade(flatten, shape=shape).SerializeToString())
        message = chessmarro.fails("predict", "wrong.onnx", START)
        assert expected in message and found in message


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_in_the_classroom_a_bad_file_fails_alone(chessmarro):
    good = exported(Own(), chessmarro.folder / "own.onnx")
    apart = chessmarro.folder / "apart.onnx"
    onnx.save(onnx.load(good), apart, save_as_external_data=True, location="weights.bin")
    grow = [
        helper.make_node("ReduceSum", ["x"], ["sum"], keepdims=0),
        helper.make_node("Expand", ["sum", "size"], ["m0"]),
    ]
    total = helper.make_node("ReduceSum", ["m0"], ["y"])
    hungry = handmade([*grow, total], {"size": np.array([1 << 15, 1 << 15])})
    bad = {
        "memory": hungry.SerializeToString(),
        "seconds": endless_network(),
        "another file": apart.read_bytes(),
    }
    with Server(chessmarro, "class") as server:
        server.teacher("PUT", "models/own", good.read_bytes())
        for cause, content in bad.items():
            assert cause in server.teacher("PUT", "models/bad", content, status=422)["error"]
        move = server.teacher("POST", "move", {"model": "own", "nodes": 1})["move"]
        assert move == chessmarro("predict", good, chess.STARTING_FEN)["move"]
    assert [path.name for path in (chessmarro.folder / "class/models").iterdir()] == ["own.onnx"]


@pytest.mark.parametrize("kind", ["starter", "run", "lc0", "original"])
def test_our_networks_train_as_modules_and_come_back(chessmarro, run, dataset, kind):
    name = {"starter": "starter-1", "run": run}.get(kind) or chessmarro.folder / kind
    if kind == "lc0":
        name.write_bytes(lc0.random_file(True, False, True))
    elif kind == "original":
        briefly = "--steps", 1, *settings("batch_size=2", "validation_positions=2")
        chessmarro("train", dataset, "-o", name, "--config", "chessmarro-6", *briefly)
    module = Network(name)
    assert_same(module, package.load(name))
    batch = next(iter(package.Batches(dataset, 16)))
    optimizer = torch.optim.SGD(module.train().parameters(), lr=1e-4)
    losses = []
    for _ in range(3):
        optimizer.zero_grad()
        losses.append(loss(module(batch.planes), batch))
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0]
    assert_same(module, save(module, chessmarro.folder / "back.safetensors"))


def test_the_loss_counts_only_legal_moves_and_known_targets():
    planes = package.encode([START, START])
    batch = package.Batch(
        planes, np.array([package.move_index(START, "e4"), -100]), np.array([np.nan, 1], np.float32)
    )
    logits = torch.where(legal_moves(planes), 0.0, 50.0)
    assert loss(logits, batch).item() == pytest.approx(np.log(20))
    assert loss((logits, torch.tensor([[1.0], [-1.0]])), batch, 0.5).item() == pytest.approx(np.log(20) + 2)
