"""The Python package's functions. Those that only run a command add the time of `chessmarro.run` to it."""

import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any
from unittest import mock

import chess
import chess.svg
import onnxruntime
import pyarrow.parquet as pq
import torch

import chessmarro
import chessmarro.torch

from ..peers import encoding
from ..program import run
from .inputs import Inputs, counted
from .references import BATCH, Reference, References, Row, Timing, once, requested, seconds_of, timed

PEER_POSITIONS = 500
#: Exported names that do no work of their own.
PLAIN = {"Batch", "BatchInContext", "Error", "Prediction", "Result", "__version__"}

Positions = list[dict[str, Any]]


def importing(inputs: Inputs, _: References) -> Timing:
    ours, needed = inputs.pick(("chessmarro", "sys"), ("chessmarro.torch", "torch"))
    seconds, floor = (run(sys.executable, "-c", f"import {module}").seconds for module in [ours, needed])
    return Timing(f"`{ours}`", seconds, Reference("starting Python, with PyTorch for the large input", floor))


def running(inputs: Inputs, _: References) -> Timing:
    data, positions = inputs.dataset(100, 100_000)
    floor = Reference("the program itself", seconds_of(lambda: inputs.setting.chessmarro("inspect", data)))
    return Timing(
        f"`inspect` of {counted(positions, 'position')}",
        seconds_of(lambda: chessmarro.run("inspect", data)),
        floor,
    )


def _beside_python_chess(
    ours: Callable[[Positions], object], peer: Callable[[chess.Board, chess.Move], object], large: int
) -> Row:
    """The row of a function of positions and their moves."""

    def row(inputs: Inputs, _: References) -> Timing:
        rows = inputs.positions(1, large)
        for position in rows:
            position["index"] = encoding.policy_index(chess.Move.from_uci(position["move"]))
        few = [(position["fen"], chess.Move.from_uci(position["move"])) for position in rows[:PEER_POSITIONS]]
        theirs = (
            seconds_of(lambda: [peer(chess.Board(fen), move) for fen, move in few]) * len(rows) / len(few)
        )
        return Timing(
            counted(len(rows), "position"),
            seconds_of(lambda: ours(rows)),
            Reference("python-chess, scaled", theirs),
        )

    return row


def _move_at(board: chess.Board, move: chess.Move) -> chess.Move:
    index = encoding.policy_index(move)
    return next(legal for legal in board.legal_moves if encoding.policy_index(legal) == index)


def load(inputs: Inputs, _: References) -> Timing:
    """With its first move, which is when the network is compiled."""
    (model, name), onnx = inputs.model(), inputs.folder / "loaded.onnx"
    inputs.setting.chessmarro("export", model, "-o", onnx)
    peer = Reference("onnxruntime loading its export", seconds_of(lambda: onnxruntime.InferenceSession(onnx)))
    return Timing(
        f"{name}, and one move", seconds_of(lambda: chessmarro.load(model).predict("startpos")), peer
    )


def _predicting(
    work: Callable[[chessmarro.Model, list[str]], object], small: int, large: int, batch: int
) -> Row:
    """A model remembers its answers, so it is asked for each position only once."""

    def row(inputs: Inputs, references: References) -> Timing:
        first, *fens = dict.fromkeys(position["fen"] for position in inputs.positions(small + 1, large + 1))
        model = chessmarro.load()
        model.predict(first)
        _, seconds = once(lambda: work(model, fens))
        return Timing(counted(len(fens), "position"), seconds, references.onnxruntime(len(fens), batch))

    return row


def _a_pass(start: Callable[[chessmarro.Batches], Iterable[Any]]) -> Row:
    def row(inputs: Inputs, _: References) -> Timing:
        data = inputs.dataset(5_000, 500_000)[0]
        positions, seconds = timed(
            lambda: sum(len(batch.planes) for batch in start(chessmarro.Batches(data, split="all")))
        )
        floor = Reference("pyarrow reading the file", seconds_of(lambda: pq.read_table(data)))
        return Timing(counted(positions, "position"), seconds, floor)

    return row


def report(inputs: Inputs, _: References) -> Timing:
    page = inputs.folder / "scores.html"
    inputs.setting.chessmarro("eval", inputs.model()[0], "--on", inputs.dataset(5, 100)[0], "--html", page)
    floor = Reference("reading the file", seconds_of(page.read_bytes))
    return Timing(
        f"{page.stat().st_size / 1e3:.0f} kB",
        seconds_of(lambda: chessmarro.Report(page)._repr_html_()),
        floor,
    )


def sample(inputs: Inputs, _: References) -> Timing:
    path = inputs.folder / "sample.pgn.zst"
    seconds = once(lambda: chessmarro.sample(path))[1]
    content = path.read_bytes()
    floor = once(lambda: path.with_name("copy.pgn.zst").write_bytes(content))[1]
    return Timing(f"{len(content) / 1e3:.0f} kB", seconds, Reference("writing the file", floor))


def set_up_gpu(_: Inputs, __: References) -> Timing:
    """It is kept from finding a GPU, for which it would install PyTorch."""
    with mock.patch.dict(os.environ, PATH=""):
        floor = Reference("looking for `nvidia-smi`", seconds_of(lambda: shutil.which("nvidia-smi")))
        return Timing("no GPU", seconds_of(chessmarro.set_up_gpu), floor)


def _batch(inputs: Inputs, small: int, large: int) -> chessmarro.Batch:
    data, positions = inputs.dataset(small, large)
    return next(iter(chessmarro.Batches(data, positions, split="all")))


def torch_network(inputs: Inputs, references: References) -> Timing:
    planes = _batch(inputs, 16, 256).planes
    with torch.no_grad():
        seconds = seconds_of(lambda: chessmarro.torch.Network()(planes))
    return Timing(
        f"loading, and {counted(len(planes), 'position')}", seconds, references.onnxruntime(len(planes))
    )


def torch_legal_moves(inputs: Inputs, _: References) -> Timing:
    planes = _batch(inputs, 16, 2_000).planes
    floor = Reference("copying the planes", seconds_of(planes.copy))
    return Timing(
        counted(len(planes), "position"), seconds_of(lambda: chessmarro.torch.legal_moves(planes)), floor
    )


def torch_loss(inputs: Inputs, _: References) -> Timing:
    batch = _batch(inputs, 16, 2_000)
    logits, moves = torch.randn(len(batch.planes), 4096), torch.as_tensor(batch.move)
    floor = Reference(
        "PyTorch's cross-entropy", seconds_of(lambda: torch.nn.functional.cross_entropy(logits, moves))
    )
    return Timing(
        counted(len(logits), "position"), seconds_of(lambda: chessmarro.torch.loss(logits, batch)), floor
    )


def torch_save(inputs: Inputs, _: References) -> Timing:
    model, name = inputs.model()
    network, path = chessmarro.torch.Network(model), inputs.folder / "saved.safetensors"
    floor = Reference(
        "`torch.save`", seconds_of(lambda: torch.save(network.state_dict(), path.with_suffix(".pt")))
    )
    return Timing(name, seconds_of(lambda: chessmarro.torch.save(network, path, force=True)), floor)


def torch_train(inputs: Inputs, _: References) -> Timing:
    (data, positions), asked = inputs.dataset(20_000, 2_000_000), inputs.pick(1, 3)
    module = torch.nn.Sequential(torch.nn.Conv2d(77, 64, 3, padding=1), torch.nn.Flatten())
    output = inputs.folder / "module"
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        seconds = seconds_of(
            lambda: chessmarro.torch.train(module, data, output=output, time=f"{asked}s", device="cpu")
        )
    return Timing(f"{asked} s on {counted(positions, 'position')}", seconds, requested(asked))


ROWS: dict[str, Row] = {
    "import chessmarro": importing,
    "chessmarro.run": running,
    "chessmarro.encode": _beside_python_chess(
        lambda rows: chessmarro.encode(row["fen"] for row in rows),
        lambda board, _: encoding.planes(board),
        20_000,
    ),
    "chessmarro.move_index": _beside_python_chess(
        lambda rows: [chessmarro.move_index(row["fen"], row["move"]) for row in rows],
        lambda board, move: board.is_legal(move) and encoding.policy_index(move),
        20_000,
    ),
    "chessmarro.move_at": _beside_python_chess(
        lambda rows: [chessmarro.move_at(row["fen"], row["index"]) for row in rows], _move_at, 20_000
    ),
    "chessmarro.Board": _beside_python_chess(
        lambda rows: [chessmarro.Board(row["fen"], [row["move"]]) for row in rows],
        lambda board, move: chess.svg.board(board, arrows=[(move.from_square, move.to_square)]),
        100,
    ),
    "chessmarro.load": load,
    "chessmarro.Model.predict": _predicting(
        lambda model, fens: list(map(model.predict, fens)), 1, 1_000, batch=1
    ),
    "chessmarro.Model.predict_all": _predicting(chessmarro.Model.predict_all, 16, 5_000, batch=BATCH),
    "chessmarro.Batches": _a_pass(iter),
    "chessmarro.Batches.with_inputs": _a_pass(lambda batches: batches.with_inputs(["elo", "moves"])),
    "chessmarro.Report": report,
    "chessmarro.sample": sample,
    "chessmarro.set_up_gpu": set_up_gpu,
    "chessmarro.torch.Network": torch_network,
    "chessmarro.torch.legal_moves": torch_legal_moves,
    "chessmarro.torch.loss": torch_loss,
    "chessmarro.torch.save": torch_save,
    "chessmarro.torch.train": torch_train,
}


def untimed(commands: Iterable[str]) -> list[str]:
    """The package's names that have no row, and are not those of `commands`."""
    names = [f"chessmarro.{name}" for name in set(chessmarro.__all__) - PLAIN - set(commands)]
    names += [f"chessmarro.torch.{name}" for name in chessmarro.torch.__all__]
    return sorted(name for name in names if not any(f"{row}.".startswith(f"{name}.") for row in ROWS))
