"""Games that between them have all that a history can hold."""

import random

import chess

WRITTEN = [
    (
        chess.STARTING_FEN,
        "e4 Nf6 e5 d5 exd6 Nc6 dxc7 e6 cxd8=N Nxd8 Nf3 Be7 Be2 O-O O-O Nd5 Ne1 Nf6 Nf3 Nd5 Ne1 Nf6",
    ),
    ("r3k2r/1P6/8/8/3p4/8/4P1p1/R3K2R w KQkq - 12 30", "e4 dxe3 O-O-O gxh1=Q b8=R+ Rxb8 Rxh1 O-O"),
    ("r3k2r/1P6/8/8/8/8/6p1/R3K2R b Qq - 70 60", "Rh7 Rh2"),
    ("4k3/8/8/8/2pP4/8/8/4K3 b - d3 0 1", ""),
    ("4k3/8/8/2Pp4/8/8/8/4K3 w - d6 0 2", ""),
]


def boards():
    """A board for each ply, with its moves so far."""
    found = []
    for fen, moves in WRITTEN:
        board = chess.Board(fen)
        found.append(board.copy())
        for move in moves.split():
            board.push_san(move)
            found.append(board.copy())
    board, rng = chess.Board(), random.Random(1)
    while len(board.move_stack) < 40:
        board.push(rng.choice([*board.legal_moves]))
        found.append(board.copy())
    return found


def moves_of(board):
    return " ".join(map(str, board.move_stack))
