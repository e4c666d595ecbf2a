"""The clock, and the peers and floors that several rows share. Each is measured once, when it is first needed."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar

import chess
import chess.engine
import numpy as np

from ..data import stockfish
from ..inference import rate_of
from ..peers import encoding, runtimes
from ..program import CHESSMARRO, run
from .inputs import Inputs

Outcome = TypeVar("Outcome")

#: Work that is quicker than this is repeated, since one run of it is mostly noise.
QUICK_SECONDS = 0.1
REPEATS = 5
BATCH = 256
#: The depth at which Stockfish is the standard for the reviews' judges.
DEPTH = 14


@dataclass
class Reference:
    """A peer's time, or a floor."""

    name: str
    seconds: float

    def __add__(self, other: "Reference") -> "Reference":
        return Reference(f"{self.name} + {other.name}", self.seconds + other.seconds)


@dataclass
class Timing:
    input: str
    seconds: float
    reference: Reference


Row: TypeAlias = "Callable[[Inputs, References], Timing]"


def once(work: Callable[[], Outcome]) -> tuple[Outcome, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def timed(work: Callable[[], Outcome]) -> tuple[Outcome, float]:
    outcome, seconds = once(work)
    if seconds > QUICK_SECONDS:
        return outcome, seconds
    return outcome, statistics.median(once(work)[1] for _ in range(REPEATS))


def seconds_of(work: Callable[[], object]) -> float:
    return timed(work)[1]


def requested(seconds: float) -> Reference:
    return Reference("the time asked for", seconds)


class References:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._setting = inputs.setting
        self._onnx_rates: dict[int, float] = {}

    @cached_property
    def startup(self) -> Reference:
        return Reference("start-up", seconds_of(lambda: run(CHESSMARRO, "--version")))

    def loading(self, model: str) -> Reference:
        seconds = seconds_of(lambda: self._setting.chessmarro("predict", model, "startpos"))
        return Reference("starting and predicting one move", seconds)

    @cached_property
    def _network_rate(self) -> float:
        options = "--backend", "native", "--batch", f"16,{BATCH}", "--time", "500ms"
        speeds = self._setting.chessmarro("bench", *options).json["inference"]
        return float(max(speed["positions_per_second"] for speed in speeds))

    def network(self, positions: int) -> Reference:
        return self.startup + Reference("the network", positions / self._network_rate)

    @cached_property
    def _classic_rate(self) -> float:
        speeds = self._setting.chessmarro("bench", "--search", "--device", "cpu", "--time", "300ms").json
        return float(speeds["classic"]["nodes_per_second"]) * self._setting.threads

    def classic(self, nodes: int) -> Reference:
        return self.startup + Reference("`classic`'s nodes on every core", nodes / self._classic_rate)

    @cached_property
    def _stockfish_rate(self) -> float:
        (game,) = self._inputs.games(1, 1)
        boards = [node.board() for node in game.mainline()][::5]
        with chess.engine.SimpleEngine.popen_uci(stockfish()) as engine:
            limit = chess.engine.Limit(depth=DEPTH)
            _, seconds = once(lambda: [engine.analyse(board, limit) for board in boards])
        return len(boards) / seconds * self._setting.threads

    def stockfish(self, positions: int) -> Reference:
        return Reference(
            f"Stockfish at depth {DEPTH} on every core, scaled", positions / self._stockfish_rate
        )

    @cached_property
    def _onnx_file(self) -> Path:
        path = self._inputs.folder / "peer.onnx"
        self._setting.chessmarro("export", "starter", "-o", path)
        return path

    def onnxruntime(self, positions: int, batch: int = BATCH) -> Reference:
        """It is given its planes ready."""
        batch = min(batch, positions)
        if batch not in self._onnx_rates:
            rows = self._inputs.positions(batch, batch)
            planes = np.stack([encoding.planes(chess.Board(row["fen"])) for row in rows]).astype(np.float32)
            peer = runtimes.onnx_runtime(self._onnx_file, planes, self._setting.threads)
            peer()
            self._onnx_rates[batch] = rate_of(peer)
        return Reference("onnxruntime, scaled", positions / self._onnx_rates[batch])
