"""A trained network, on this machine's CPU."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from . import _native
from ._pictures import Board
from ._positions import Position, fen_of, game_of, is_one

Elo: TypeAlias = int | Literal["best"] | None


@dataclass(frozen=True)
class Prediction:
    """A network's opinion. A notebook draws it as a board with arrows."""

    fen: str
    #: Each legal move in UCI with its probability, the likeliest first.
    policy: dict[str, float]
    #: In -1…1, for the side to move. None if the network has learned no value.
    value: float | None

    @property
    def move(self) -> str | None:
        """The likeliest; None after mate or stalemate."""
        return next(iter(self.policy), None)

    def _repr_svg_(self) -> str:
        return Board(self.fen, self.policy).svg


def _stamps(path: str | None) -> list[tuple[int, int]]:
    """The time and the size of a model's file, or of those that a run folder may have."""
    files = [Path(path, name) for name in ["", "model.safetensors", "module.onnx"]] if path else []
    return [(file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.is_file()]


class Model:
    """See `load`."""

    def __init__(self, name: str | os.PathLike[str] = "starter") -> None:
        self._network = _native.Network(name)
        self._name = os.fspath(name)
        self._path = os.path.abspath(name) if os.path.exists(name) else None
        self._stamps = _stamps(self._path)
        if cause := self._network.offline:
            warnings.warn(f"{name} is the copy that was downloaded before, since {cause}", stacklevel=2)
        self.architecture: str = self._network.architecture
        self.parameters: int = self._network.parameters
        self.is_rating_aware: bool = self._network.is_rating_aware
        #: What it reads beyond the planes: "elo" if it is rating-aware, and its input sets.
        self.inputs: list[str] = ["elo"] * self.is_rating_aware + self._network.inputs

    def predict(
        self,
        position: Position,
        *,
        elo: Elo = None,
        opponent_elo: int | None = None,
        clock: float | None = None,
        time_control: str | None = None,
    ) -> Prediction:
        """The bare policy and value. `elo` says whom a rating-aware network plays like.

        A network that reads them is told a python-chess board's moves, the opponent's rating, the mover's
        seconds left, and a time control such as "600+5".
        """
        return self.predict_all(
            [position], elo=elo, opponent_elo=opponent_elo, clock=clock, time_control=time_control
        )[0]

    def predict_all(
        self,
        positions: Iterable[Position],
        *,
        elo: Elo = None,
        opponent_elo: int | None = None,
        clock: float | None = None,
        time_control: str | None = None,
    ) -> list[Prediction]:
        """As `predict`, and much faster than one at a time."""
        if elo is not None and not (self.is_rating_aware and (elo == "best" or elo in range(1, 4001))):
            raise _native.Error('elo is a rating from 1 to 4000 or "best", for a rating-aware network')
        if is_one(positions) or not isinstance(positions, Iterable):
            positions = [positions]
        fens, games = [], []
        # Each is read as it comes, since a generator may give the same board again after a move.
        for position in positions:
            fens.append(fen_of(position))
            games.append(game_of(position) if self._network.inputs else (fens[-1], []))
        told: dict[str, object] = {
            "elo": elo and str(elo),
            "opponent_elo": opponent_elo,
            "clock": clock,
            "time_control": time_control,
        }
        opinions = zip(fens, self._network.predict(games, told), strict=True)
        return [Prediction(fen, dict(policy), value) for fen, (policy, value) in opinions]

    def __fspath__(self) -> str:
        """What it was loaded from, so that it can be given wherever a MODEL can."""
        if _stamps(self._path) != self._stamps:
            raise _native.Error(
                f"{self._name} has changed since this model was loaded from it; load it again"
            )
        return self._name if self._path in (None, os.path.abspath(self._name)) else str(self._path)

    def __repr__(self) -> str:
        return f"<Model: {self.architecture}, {self.parameters:,} parameters>"


def load(name: str | os.PathLike[str] = "starter") -> Model:
    """Reads a model file, a run folder, a .pth, .onnx or Lc0 .pb.gz file, "hf:user/repo" or "starter"."""
    return Model(name)
