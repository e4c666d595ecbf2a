"""PGN to a Parquet dataset with python-chess and pyarrow."""

import io
import re
from functools import partial
from pathlib import Path

import chess
import chess.pgn
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

RESULTS = {"1-0": 1, "1/2-1/2": 0, "0-1": -1}
COLUMNS = ["fen", "move", "value", "game", "rating", "history", "opponent_rating", "clock", "time_control"]
Row = tuple[str | float | None, ...]
HISTORY_PLIES = 7
CLOCK = re.compile(r"\[%clk (\d+):(\d+):([\d.]+)")


class Rows(chess.pgn.BaseVisitor[list[Row]]):
    """A visitor, which python-chess advises for speed: it builds no game tree."""

    def __init__(self, game: int) -> None:
        self.game = game
        self.tags: dict[str, str] = {}
        self.rows: list[Row] = []
        self.history: list[str] = []
        self.clocks: dict[chess.Color, float] = {}
        self.mover = chess.WHITE

    def visit_header(self, tagname: str, tagvalue: str) -> None:
        self.tags[tagname] = tagvalue

    def begin_variation(self) -> chess.pgn.SkipType:
        return chess.pgn.SKIP

    def visit_move(self, board: chess.Board, move: chess.Move) -> None:
        result = RESULTS.get(self.tags.get("Result", "*"))
        value = result if board.turn or result is None else -result
        self.mover = board.turn
        if self.history and board.halfmove_clock >= 4 and board.is_repetition(2):
            self.history[-1] += " again"
        history = " ".join(self.history[-HISTORY_PLIES:])
        context = (
            history,
            self.rating(not board.turn),
            self.clocks.get(board.turn),
            self.tags.get("TimeControl"),
        )
        self.rows.append((board.fen(), move.uci(), value, self.game, self.rating(board.turn), *context))
        taken = board.piece_type_at(move.to_square)
        capture = f"x{chess.piece_symbol(taken)}" if taken else "xe" * board.is_en_passant(move)
        self.history.append(move.uci() + capture)

    def visit_comment(self, comment: list[str]) -> None:
        if clock := CLOCK.search(" ".join(comment)):
            hours, minutes, seconds = map(float, clock.groups())
            self.clocks[self.mover] = 3600 * hours + 60 * minutes + seconds

    def rating(self, side: chess.Color) -> int | None:
        text = self.tags.get("WhiteElo" if side else "BlackElo", "")
        return int(text) if text.isdigit() else None

    def result(self) -> list[Row]:
        return self.rows


def convert(games: Path, output: Path) -> int:
    rows: list[Row] = []
    with games.open("rb") as file:
        text = io.TextIOWrapper(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))
        while (game := chess.pgn.read_game(text, Visitor=partial(Rows, len(rows)))) is not None:
            rows += game
    pq.write_table(pa.table(list(map(list, zip(*rows, strict=True))), COLUMNS), output, compression="zstd")
    return len(rows)
