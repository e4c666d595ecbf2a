import chess
import onnxruntime
from encoding import planes_of

session = onnxruntime.InferenceSession("model.onnx")


def best_move(board: chess.Board) -> chess.Move:
    def opponents_value(move: chess.Move) -> float:
        after = board.copy(stack=False)
        after.push(move)
        if not any(after.legal_moves):
            return -2 if after.is_check() else 0
        return float(session.run(["value"], {"planes": planes_of(after)})[0].item())

    return min(board.legal_moves, key=opponents_value)


board = chess.Board()
board.push(best_move(board))
print(board.peek())
