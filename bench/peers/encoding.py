"""The 77 planes and the policy indices, computed with python-chess alone."""

import chess
import numpy as np
from numpy.typing import NDArray

LINES = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
KNIGHT = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
STEPS = [(file * far, rank * far) for far in range(1, 8) for file, rank in LINES] + KNIGHT
CODES = {step: code for code, step in enumerate(STEPS)}


def cell(square: chess.Square) -> int:
    return (7 - chess.square_rank(square)) * 8 + chess.square_file(square)


def policy_index(move: chess.Move) -> int:
    files = chess.square_file(move.to_square) - chess.square_file(move.from_square)
    ranks = chess.square_rank(move.to_square) - chess.square_rank(move.from_square)
    return CODES[files, ranks] * 64 + cell(move.from_square)


def planes(board: chess.Board) -> NDArray[np.bool_]:
    cells = np.zeros((77, 64), dtype=np.bool_)
    for square, piece in board.piece_map().items():
        cells[2 * (piece.piece_type - 1) + (piece.color == chess.BLACK), cell(square)] = True
    cells[12] = board.turn
    cells[13:].reshape(-1)[[policy_index(move) for move in board.legal_moves]] = True
    return cells.reshape(77, 8, 8)
