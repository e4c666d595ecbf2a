"""Grades a game's moves with python-chess and a UCI engine alone."""

import math

import chess.engine
import chess.pgn

LABELS = [(0.15, "blunder"), (0.10, "mistake"), (0.05, "inaccuracy"), (-1.0, "good")]


def chance(score: chess.engine.Score) -> float:
    centipawns = score.score()
    if centipawns is None:
        return float(score > chess.engine.Cp(0))
    return 1 / (1 + math.exp(-0.00368208 * centipawns))


def labels(game: chess.pgn.Game, engine: chess.engine.SimpleEngine, limit: chess.engine.Limit) -> list[str]:
    boards = [game.board()]
    for move in game.mainline_moves():
        boards.append(boards[-1].copy())
        boards[-1].push(move)
    chances, choices = [], []
    for board in boards:
        is_claimed = game.headers["Result"] == "1/2-1/2" and (board.is_repetition() or board.is_fifty_moves())
        is_over = board.is_checkmate() or board.is_stalemate() or board.is_insufficient_material()
        if board is boards[-1] and (is_over or is_claimed):
            chances.append(0.0 if board.is_checkmate() else 0.5)
            break
        found = engine.play(board, limit, game=object(), info=chess.engine.INFO_SCORE)
        chances.append(chance(found.info["score"].relative))
        choices.append(found.move)
    graded = []
    for ply, move in enumerate(game.mainline_moves()):
        lost = chances[ply] - (1 - chances[ply + 1])
        is_best = move == choices[ply] or boards[ply + 1].is_checkmate()
        graded.append("best" if is_best else next(label for least, label in LABELS if lost >= least))
    return graded
