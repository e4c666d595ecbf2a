import chess
import numpy as np
from numpy.typing import NDArray


def further_inputs(
    board: chess.Board,
    elo: int = 1500,
    opponent_elo: int | None = None,
    clock: float | None = None,
    time_control: tuple[int, int] | None = None,
    best_play: bool = False,
) -> dict[str, NDArray[np.float32]]:
    """`clock` is the mover's seconds left, and `time_control` the seconds for the game and for each move."""
    flip = 56 if board.turn == chess.WHITE else 0

    def one_of(count: int, plane: int | None) -> NDArray[np.float32]:
        planes = np.zeros((count, 64), np.float32)
        if plane is not None:
            planes[min(plane, count - 1)] = 1
        return planes

    moves = one_of(21, None)
    earlier = board.copy()
    for ply in range(min(7, len(board.move_stack))):
        move = earlier.pop()
        moves[3 * ply, move.from_square ^ flip] = 1
        moves[3 * ply + 1, move.to_square ^ flip] = 1
        taken_on = move.to_square ^ 8 if earlier.is_en_passant(move) else move.to_square
        moves[3 * ply + 2, taken_on ^ flip] = earlier.is_capture(move)
    castling = one_of(1, None)
    castling[0, [rook ^ flip for rook in chess.SquareSet(board.clean_castling_rights())]] = 1
    forty_moves = time_control and time_control[0] + 40 * time_control[1]
    sets = {
        "moves": moves,
        "opponent": one_of(12, opponent_elo and max(opponent_elo - 600, 0) // 200),
        "clock": one_of(10, None if clock is None else int(clock // 4).bit_length()),
        "time_control": one_of(8, forty_moves and (forty_moves // 64).bit_length()),
        "castling": castling,
        "repetition": one_of(1, 0 if board.is_repetition(2) else None),
        "fifty_moves": one_of(7, board.halfmove_clock.bit_length() - 1 if board.halfmove_clock else None),
        "best_play": one_of(1, 0 if best_play else None),
    }
    inputs = {name: planes.reshape(1, -1, 8, 8) for name, planes in sets.items()}
    return inputs | {"elo": np.full((1, 1), elo, np.float32)}
