"""A trained network, on this machine's CPU."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from . import _native
from ._pictures import Board
from ._positions import Position, fen_of, fens_of


@dataclass(frozen=True)
class Prediction:
    """A network's opinion. A notebook draws it as a board with arrows."""

    fen: str
    #: Each legal move in UCI with its probability, the likeliest first.
    policy: dict[str, float]
    #: In -1…1, for the side to move.
    value: float

    @property
    def move(self) -> str | None:
        """The likeliest; None after mate or stalemate."""
        return next(iter(self.policy), None)

    def _repr_svg_(self) -> str:
        return Board(self.fen, self.policy).svg


class Model:
    """See `load`."""

    def __init__(self, name: str | os.PathLike[str] = "starter") -> None:
        self._network = _native.Network(name)
        if cause := self._network.offline:
            warnings.warn(f"{name} is the copy that was downloaded before, since {cause}", stacklevel=2)
        self.architecture: str = self._network.architecture
        self.parameters: int = self._network.parameters
        self.is_rating_aware: bool = self._network.is_rating_aware

    def predict(self, position: Position, *, elo: int | None = None) -> Prediction:
        """The bare policy and value. `elo` says whom a rating-aware network plays like."""
        return self.predict_all([fen_of(position)], elo=elo)[0]

    def predict_all(self, positions: Iterable[Position], *, elo: int | None = None) -> list[Prediction]:
        """As `predict`, and much faster than one at a time."""
        if elo is not None and not (self.is_rating_aware and 1 <= elo <= 4000):
            raise _native.Error("elo is a rating from 1 to 4000, for a rating-aware network")
        fens = fens_of(positions)
        opinions = zip(fens, self._network.predict(fens, elo), strict=True)
        return [Prediction(fen, dict(policy), value) for fen, (policy, value) in opinions]

    def __repr__(self) -> str:
        return f"<Model: {self.architecture}, {self.parameters:,} parameters>"


def load(name: str | os.PathLike[str] = "starter") -> Model:
    """Reads a model file, a run folder, a .pth or .onnx file, "hf:user/repo" or "starter"."""
    return Model(name)
