"""Chooses the positions that Stockfish labels for `starter`. `label`, beside this file, runs it."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path

import chess
import pandas as pd

SEED = 0
MEN_IN_ENDINGS = [chess.PAWN] * 3 + [chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.ROOK, chess.QUEEN]
#: Each side's men in endings that are drawn as a rule, though one side has more.
DRAWN_ENDINGS = [
    ("NN", ""),
    ("N", ""),
    ("B", ""),
    ("NN", "N"),
    ("BN", "B"),
    ("R", "B"),
    ("R", "N"),
    ("RN", "R"),
]
#: Before this move the games repeat one another.
FIRST_MOVE = 6
#: The share of the ordinary positions that are at most `NEAR_MATE` plies from a mate.
NEAR_MATE_SHARE = 0.2
NEAR_MATE = 7


def scattered(men: list[list[chess.PieceType]], rng: random.Random) -> chess.Board:
    board = chess.Board(None)
    squares = rng.sample(chess.SQUARES, 8)
    for side, kinds in zip(rng.sample(chess.COLORS, 2), men, strict=True):
        for kind in [chess.KING, *kinds]:
            board.set_piece_at(squares.pop(), chess.Piece(kind, side))
    board.turn = rng.choice(chess.COLORS)
    return board


def random_ending(rng: random.Random) -> chess.Board:
    if rng.random() < 0.1:
        men = [
            [chess.Piece.from_symbol(man).piece_type for man in side] for side in rng.choice(DRAWN_ENDINGS)
        ]
    else:
        men = [rng.choices(MEN_IN_ENDINGS, k=rng.choice([0, 0, 1, 1, 1, 2, 3])) for _ in chess.COLORS]
    return scattered(men, rng)


def without_a_piece(fen: str, rng: random.Random) -> chess.Board:
    board = chess.Board(fen)
    pieces = list(chess.SquareSet(board.occupied & ~board.kings & ~board.pawns))
    # Queens are few, and matter most.
    pieces += 2 * list(chess.SquareSet(board.queens))
    if pieces:
        board.remove_piece_at(rng.choice(pieces))
    board.castling_rights = board.clean_castling_rights()
    return board


def rare(games: pd.DataFrame, count: int) -> Iterator[str]:
    """What games hardly show, since people resign or agree a draw: bare endings, and a piece for nothing."""
    rng = random.Random(SEED)
    for fen in games["fen"].sample(count // 3, random_state=SEED):
        for board in random_ending(rng), random_ending(rng), without_a_piece(fen, rng):
            if board.is_valid() and any(board.legal_moves):
                yield board.fen()


def ordinary(games: pd.DataFrame, count: int) -> pd.DataFrame:
    games = games[games["fen"].str.replace(r".* ", "", regex=True).astype(int) >= FIRST_MOVE]
    is_near_mate = games["plies_to_mate"].isin(range(1, NEAR_MATE + 1, 2))
    near = int(NEAR_MATE_SHARE * count)
    parts = games[is_near_mate], games[~is_near_mate]
    samples = [
        part.sample(min(size, len(part)), random_state=SEED)
        for part, size in zip(parts, [near, count - near], strict=True)
    ]
    return pd.concat(samples).sort_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["rare", "ordinary"])
    parser.add_argument("count", type=int)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    columns = ["fen", "move", "fold", "plies_to_mate", "history", "time_control"]
    games = pd.read_parquet(
        args.dataset, columns=columns, filters=[("fold", ">", 0)], dtype_backend="pyarrow"
    )
    if args.kind == "rare":
        args.output.write_text("".join(f"{fen}\n" for fen in rare(games, args.count)))
    else:
        ordinary(games, args.count).to_parquet(args.output, index=False)


if __name__ == "__main__":
    main()
