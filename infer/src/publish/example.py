import chess
import numpy as np
import onnxruntime
from numpy.typing import NDArray

LINES = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
KNIGHT = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
STEPS = [(file * far, rank * far) for far in range(1, 8) for file, rank in LINES] + KNIGHT
session = onnxruntime.InferenceSession("model.onnx")


def index(move: chess.Move) -> int:
    start, end = move.from_square, move.to_square
    return STEPS.index((end % 8 - start % 8, end // 8 - start // 8)) * 64 + (start ^ 56)


def best_move(board: chess.Board, further: dict[str, NDArray[np.float32]] | None = None) -> chess.Move:
    moves = [move for move in board.legal_moves if move.promotion in (None, chess.QUEEN)]
    planes = np.zeros((77, 64), np.float32)
    for square, piece in board.piece_map().items():
        planes[2 * piece.piece_type - 1 - piece.color, square ^ 56] = 1
    planes[12] = board.turn
    planes[13:].flat[[index(move) for move in moves]] = 1
    known = {"planes": planes.reshape(1, 77, 8, 8)} | (further or {})
    inputs = {own.name: known[own.name] for own in session.get_inputs()}
    policy, _value = session.run(["policy", "value"], inputs)
    return max(moves, key=lambda move: policy[0, index(move)])


board = chess.Board()
board.push(best_move(board))
print(board.peek())
