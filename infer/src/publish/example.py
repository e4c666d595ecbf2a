import chess
import numpy as np
import onnxruntime
from encoding import index, planes_of
from numpy.typing import NDArray

session = onnxruntime.InferenceSession("model.onnx")


def best_move(board: chess.Board, further: dict[str, NDArray[np.float32]] | None = None) -> chess.Move:
    known = {"planes": planes_of(board)} | (further or {})
    inputs = {needed.name: known[needed.name] for needed in session.get_inputs()}
    policy, _value = session.run(["policy", "value"], inputs)
    moves = [move for move in board.legal_moves if move.promotion in (None, chess.QUEEN)]
    return max(moves, key=lambda move: policy[0, index(move)])


board = chess.Board()
board.push(best_move(board))
print(board.peek())
