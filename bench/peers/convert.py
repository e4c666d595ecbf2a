"""PGN to a Parquet dataset with python-chess and pyarrow."""

import io
from functools import partial
from pathlib import Path

import chess
import chess.pgn
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

RESULTS = {"1-0": 1, "1/2-1/2": 0, "0-1": -1}
COLUMNS = ["fen", "move", "value", "game", "rating"]
Row = tuple[str, str, int | None, int, int | None]


class Rows(chess.pgn.BaseVisitor[list[Row]]):
    """A visitor, which python-chess advises for speed: it builds no game tree."""

    def __init__(self, game: int) -> None:
        self.game = game
        self.tags: dict[str, str] = {}
        self.rows: list[Row] = []

    def visit_header(self, tagname: str, tagvalue: str) -> None:
        self.tags[tagname] = tagvalue

    def begin_variation(self) -> chess.pgn.SkipType:
        return chess.pgn.SKIP

    def visit_move(self, board: chess.Board, move: chess.Move) -> None:
        result = RESULTS.get(self.tags.get("Result", "*"))
        value = result if board.turn or result is None else -result
        rating = self.tags.get("WhiteElo" if board.turn else "BlackElo", "")
        self.rows.append(
            (board.fen(), move.uci(), value, self.game, int(rating) if rating.isdigit() else None)
        )

    def result(self) -> list[Row]:
        return self.rows


def convert(games: Path, output: Path, most_positions: int) -> int:
    rows: list[Row] = []
    with games.open("rb") as file:
        text = io.TextIOWrapper(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))
        while len(rows) < most_positions:
            game = chess.pgn.read_game(text, Visitor=partial(Rows, len(rows)))
            if game is None:
                break
            rows += game
    pq.write_table(pa.table(list(map(list, zip(*rows, strict=True))), COLUMNS), output, compression="zstd")
    return len(rows)
