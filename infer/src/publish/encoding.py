import chess
import numpy as np
from numpy.typing import NDArray

LINES = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
KNIGHT = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
STEPS = [(file * far, rank * far) for far in range(1, 8) for file, rank in LINES] + KNIGHT


def index(move: chess.Move) -> int:
    start, end = move.from_square, move.to_square
    return STEPS.index((end % 8 - start % 8, end // 8 - start // 8)) * 64 + (start ^ 56)


def planes_of(board: chess.Board) -> NDArray[np.float32]:
    planes = np.zeros((77, 64), np.float32)
    for square, piece in board.piece_map().items():
        planes[2 * piece.piece_type - 1 - piece.color, square ^ 56] = 1
    planes[12] = board.turn
    planes[13:].flat[[index(move) for move in board.legal_moves]] = 1
    return planes.reshape(1, 77, 8, 8)
