"""Makes the tables that `starter` learns from. `train`, beside this file, runs each command in turn."""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path

import chess
import numpy as np
import pandas as pd
import zstandard

SEED = 0
#: A player's move counts as best play if it loses less value than this, in a game that is still open.
ACCURATE_LOSS = 0.01
DECIDED_VALUE = 0.9
ACCURATE_RATING = 1700
MEN_IN_ENDINGS = [chess.PAWN] * 3 + [chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.ROOK, chess.QUEEN]
TOKEN = re.compile(r"\{([^}]*)\}|([A-Za-z]\S*)")
CORRECTION = re.compile(r"\[%best (\w+)\]")


def read(dataset: Path) -> pd.DataFrame:
    return pd.read_parquet(dataset, dtype_backend="pyarrow").dropna(axis="columns", how="all")


def with_engine_values_only(games: pd.DataFrame) -> pd.DataFrame:
    """A result says as much about the players as about the position, so the value does not learn from it."""
    is_fraction = (games["value"] != games["value"].round()).fillna(False)
    is_analysed = is_fraction.groupby(games["game"]).transform("any")
    is_mate = games["plies_to_mate"].notna()
    is_engines = is_fraction | is_analysed & (is_mate | (games["value"] == 0))
    return games.assign(value=games["value"].where(is_engines), result=None)


def corrections(pgn: Path) -> Iterator[list[str | None]]:
    """For each game and ply, the move that the engine preferred, if the file names one."""
    with zstandard.open(pgn, "rt") as lines:
        for line in lines:
            if not line.startswith("1."):
                continue
            moves: list[str | None] = []
            for comment, move in TOKEN.findall(line):
                if move:
                    moves.append(None)
                elif found := CORRECTION.search(comment):
                    moves[-1] = found[1]
            yield moves


def best_moves(games: pd.DataFrame, pgn: Path) -> pd.DataFrame:
    """The engine's corrections, and as many accurate moves, so that best play is not only known in crises."""
    preferred = pd.Series([move for game in corrections(pgn) for move in game], dtype=games["move"].dtype)
    if len(preferred) != len(games):
        raise SystemExit(f"{pgn} has {len(preferred)} plies, but its dataset has {len(games)}")
    corrected = games.assign(move=preferred)[preferred.notna()]
    loss = games["value"] + games["value"].groupby(games["game"]).shift(-1)
    is_open = games["value"].abs() < DECIDED_VALUE
    is_accurate = (loss < ACCURATE_LOSS) & is_open & (games["rating"] >= ACCURATE_RATING)
    accurate = games[is_accurate.fillna(False) & preferred.isna()]
    accurate = accurate.sample(min(len(corrected), len(accurate)), random_state=SEED)
    return pd.concat([corrected, accurate]).sort_index().assign(best_play=True, plies_to_mate=None)


def random_ending(rng: random.Random) -> chess.Board:
    board = chess.Board(None)
    squares = rng.sample(chess.SQUARES, 8)
    for side in chess.COLORS:
        for kind in [chess.KING, *rng.choices(MEN_IN_ENDINGS, k=rng.choice([0, 0, 1, 1, 1, 2, 3]))]:
            board.set_piece_at(squares.pop(), chess.Piece(kind, side))
    board.turn = rng.choice(chess.COLORS)
    return board


def without_a_piece(fen: str, rng: random.Random) -> chess.Board:
    board = chess.Board(fen)
    pieces = list(chess.SquareSet(board.occupied & ~board.kings & ~board.pawns))
    # Queens are few, and matter most.
    pieces += 2 * list(chess.SquareSet(board.queens))
    if pieces:
        board.remove_piece_at(rng.choice(pieces))
    board.castling_rights = board.clean_castling_rights()
    return board


def rare_positions(games: pd.DataFrame, count: int) -> Iterator[str]:
    """What games hardly show, since people resign or agree a draw: bare endings, and a piece for nothing."""
    rng = random.Random(SEED)
    for fen in games[games["fold"] > 0]["fen"].sample(count // 2, random_state=SEED):
        for board in random_ending(rng), without_a_piece(fen, rng):
            if board.is_valid() and any(board.legal_moves):
                yield board.fen()


def at_every_rating(labelled: pd.DataFrame) -> pd.DataFrame:
    """The rows, and their values again for players of any rating, whose moves there are not known."""
    ratings = np.random.default_rng(SEED).integers(800, 2500, len(labelled))
    return pd.concat([labelled, labelled[["fen", "value", "fold"]].assign(rating=ratings)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["games", "best-moves", "rare-positions", "every-rating"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pgn", type=Path, help="for best-moves: the dataset's games")
    parser.add_argument("--count", type=int, default=160_000, help="for rare-positions: how many to try")
    args = parser.parse_args()
    rows = read(args.dataset)
    match args.table:
        case "games":
            with_engine_values_only(rows).to_parquet(args.output, index=False)
        case "best-moves":
            best_moves(rows, args.pgn).to_parquet(args.output, index=False)
        case "rare-positions":
            args.output.write_text("".join(f"{fen}\n" for fen in rare_positions(rows, args.count)))
        case "every-rating":
            at_every_rating(rows).to_parquet(args.output, index=False)


if __name__ == "__main__":
    main()
