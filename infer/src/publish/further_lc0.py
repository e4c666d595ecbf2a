import chess
import numpy as np
from numpy.typing import NDArray


def further_inputs(board: chess.Board) -> dict[str, NDArray[np.float32]]:
    """Lc0's planes, with the fifty-move count as seven binary digits."""
    us = board.turn
    flip = 56 if us == chess.WHITE else 0
    planes = np.zeros((117, 64), np.float32)
    earlier = board.copy()
    for ply in range(8):
        for square, piece in earlier.piece_map().items():
            planes[13 * ply + 6 * (piece.color != us) + piece.piece_type - 1, square ^ flip] = 1
        planes[13 * ply + 12] = earlier.is_repetition(2)
        if earlier.move_stack:
            earlier.pop()
        elif earlier.epd() == chess.Board().epd():
            break
        elif ply == 0 and earlier.ep_square and earlier.has_legal_en_passant():
            pawn = earlier.remove_piece_at(earlier.ep_square ^ 8)
            earlier.set_piece_at(earlier.ep_square ^ 24, pawn)
    for plane, side in [(104, us), (106, not us)]:
        planes[plane] = board.has_queenside_castling_rights(side)
        planes[plane + 1] = board.has_kingside_castling_rights(side)
    planes[108] = us == chess.BLACK
    for digit in range(7):
        planes[109 + digit] = min(board.halfmove_clock, 127) >> digit & 1
    planes[116] = 1
    return {"lc0": planes.reshape(1, 117, 8, 8)}
