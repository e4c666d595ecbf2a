"""Checks with python-chess that a remark of the coach's is true on the board."""

from typing import Any

import chess
import chess.engine

POINTS = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
#: The motifs that claim no mate, draw or material, but only a fact of the position.
POSITIONAL = {"mateThreat", "threat", "check", "passedPawn"}


def lead(board: chess.Board, side: chess.Color) -> int:
    return sum(
        points * (len(board.pieces(man, side)) - len(board.pieces(man, not side)))
        for man, points in POINTS.items()
    )


def _passed_pawns(board: chess.Board, side: chess.Color) -> int:
    def stops(pawn: chess.Square, other: chess.Square) -> bool:
        ranks_ahead = (chess.square_rank(other) - chess.square_rank(pawn)) * (1 if side else -1)
        return abs(chess.square_file(pawn) - chess.square_file(other)) <= 1 and ranks_ahead > 0

    others = board.pieces(chess.PAWN, not side)
    return sum(not any(stops(pawn, other) for other in others) for pawn in board.pieces(chess.PAWN, side))


def _second_moves(board: chess.Board) -> list[tuple[chess.Move, bool]]:
    """What the side that has just moved could do if it moved again, and whether that mates."""
    again = board.copy()
    again.push(chess.Move.null())
    found = []
    for move in list(again.legal_moves):
        again.push(move)
        found.append((move, again.is_checkmate()))
        again.pop()
    return found


def points_claimed(remark: dict[str, Any]) -> int | None:
    """What a remark says that its line wins, if it says so."""
    clause = remark.get("blanks", {}).get("clause", {})
    blanks = clause.get("blanks", {})

    def worth(blank: str) -> int:
        return POINTS[chess.PIECE_NAMES.index(blanks[blank]["key"].removeprefix("coach.a."))]

    match clause.get("key"):
        case "coach.wins":
            return worth("first")
        case "coach.winsFor":
            return worth("first") - worth("second")
        case "coach.winsPoints":
            return int(blanks["count"]["text"])
        case "coach.material":
            return 1
    return None


def _men(board: chess.Board) -> list[str]:
    return sorted(man.symbol() for man in board.piece_map().values())


def points_won(remark: dict[str, Any], after_move: chess.Board, engine: chess.engine.SimpleEngine) -> int:
    """After the remark's line the engine plays both sides, until there is no check and its next two moves take
    nothing. Taking back is no gain, so the count starts before the move that the line answers."""
    board = after_move.copy()
    if remark["bearing"] != "allowed":
        board.pop()
    side, earlier = board.turn, board.copy()
    if earlier.move_stack:
        earlier.pop()
    for uci in remark["line"]:
        board.push_uci(uci)
    while not board.is_game_over():
        line = engine.analyse(board, chess.engine.Limit(depth=14), game=object())["pv"][:2]
        later = board.copy()
        for move in line:
            later.push(move)
        if not board.is_check() and _men(later) == _men(board):
            break
        board.push(line[0])
    return lead(board, side) - lead(earlier, side)


def is_true(remark: dict[str, Any], after_move: chess.Board) -> bool:
    """`after_move` has the game's moves on its stack, up to the one that the remark is about."""
    start = after_move.copy()
    if remark["bearing"] != "allowed":
        start.pop()
    side, end = start.turn, start.copy()
    for uci in remark["line"]:
        end.push_uci(uci)
    won = lead(end, side) - lead(start, side)
    match remark["motif"]:
        case "mate" | "backRankMate":
            return end.is_checkmate()
        case "stalemate":
            return end.is_stalemate()
        case "draw":
            return end.is_insufficient_material() or end.is_repetition() or end.is_fifty_moves()
        case "gain":
            # Taking back is no gain, so the count starts before the move that the line answers.
            earlier = start.copy()
            if earlier.move_stack:
                earlier.pop()
            return lead(end, side) > lead(earlier, side)
        case "recapture":
            return won > 0 and end.peek().to_square == start.peek().to_square
        case "mateThreat":
            return any(mates for _, mates in _second_moves(end))
        case "threat":
            target = remark["blanks"]["clause"]["blanks"]["first"]["blanks"]["square"]["text"]
            square = chess.parse_square(target)
            is_attacked = any(move.to_square == square for move, _ in _second_moves(end))
            return is_attacked and end.color_at(square) == (not side)
        case "check":
            return end.is_check()
        case "passedPawn":
            return _passed_pawns(end, side) > _passed_pawns(start, side)
        case _:
            return won >= 2
