"""Positions as arrays, and moves as indices."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard

from . import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class HasFen(Protocol):
    def fen(self) -> str: ...


#: A FEN, "startpos", or a python-chess board.
Position: TypeAlias = str | HasFen


def is_one(positions: object) -> TypeGuard[Position]:
    return isinstance(positions, str) or callable(getattr(positions, "fen", None))


def fen_of(position: Position) -> str:
    if not is_one(position):
        raise _native.Error(f"a position is a FEN or a python-chess board, not {type(position).__name__}")
    return position if isinstance(position, str) else position.fen()


def fens_of(positions: Position | Iterable[Position]) -> list[str]:
    if isinstance(positions, str) or not isinstance(positions, Iterable):
        return [fen_of(positions)]
    return [fen_of(position) for position in positions]


def game_of(position: Position) -> tuple[str, list[str]]:
    """A first position and the moves since, in UCI. Only a python-chess board knows of any."""
    fen = fen_of(position)
    board: Any = position
    moves = [str(move) for move in getattr(board, "move_stack", [])]
    # The moves before a null move did not lead to this position by the rules.
    if not moves or "0000" in moves:
        return fen, []
    return board.root().fen(), moves


def encode(positions: Position | Iterable[Position]) -> NDArray[np.uint8]:
    """The planes of one position, as [77, 8, 8], or of several, as [n, 77, 8, 8]. Row 0 is rank 8."""
    planes = _native.encode(fens_of(positions))
    return planes.reshape(77, 8, 8) if is_one(positions) else planes


def move_index(position: Position, move: object) -> int:
    """A legal move's place among the 4096 logits. It may be in SAN or UCI, or a python-chess move."""
    return _native.move_index(fen_of(position), str(move))


def move_at(position: Position, index: int) -> str:
    """The legal move with this index, in UCI. A pawn promotes to a queen."""
    return _native.move_at(fen_of(position), index)
