"""The inputs of one size. Each is made when a row first asks for it, and outside that row's time."""

from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import chess.pgn
import pyarrow.parquet as pq
import zstandard

from ..data import Setting
from ..program import settings
from ..reviewing import games_in

Choice = TypeVar("Choice")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Inputs:
    def __init__(self, setting: Setting, size: str, cleanup: ExitStack) -> None:
        self.setting = setting
        self.is_large = size == "large"
        #: It closes servers and browsers after the last row.
        self.cleanup = cleanup
        self.folder = setting.folder / "waits" / size
        self.folder.mkdir(parents=True)

    def pick(self, small: Choice, large: Choice) -> Choice:
        return large if self.is_large else small

    def output(self, name: str, flag: str = "-o") -> tuple[object, ...]:
        return flag, self.folder / name, "--force"

    def dataset(self, small: int, large: int) -> tuple[Path, int]:
        """The first so many positions, and their number, which is lower if the games have no more."""
        wanted = self.pick(small, large)
        path = self.folder / f"{wanted}.parquet"
        if not path.exists():
            self.setting.chessmarro("prepare", self.setting.games, "--limit", wanted, "-o", path)
        return path, pq.ParquetFile(path).metadata.num_rows

    def positions(self, small: int, large: int) -> list[dict[str, Any]]:
        """Each has a `fen` and the `move` that was played."""
        return list(pq.read_table(self.dataset(small, large)[0], columns=["fen", "move"]).to_pylist())

    def games(self, small: int, large: int) -> list[chess.pgn.Game]:
        """Of 30 to 40 moves, all with the same student as White."""
        usual = (game for game in games_in(self.setting.games) if 60 <= game.end().ply() <= 80)
        games = list(islice(usual, self.pick(small, large)))
        for game in games:
            game.headers["White"] = "student"
        return games

    def pgn(self, games: list[chess.pgn.Game]) -> Path:
        path = self.folder / "games.pgn.zst"
        path.write_bytes(zstandard.compress("".join(f"{game}\n\n" for game in games).encode()))
        return path

    @cached_property
    def tiny_run(self) -> Path:
        path, data = self.folder / "tiny", self.dataset(5_000, 5_000)[0]
        briefly = "--steps", 20, *settings("validation_positions=200", "snapshots=0")
        self.setting.chessmarro("train", data, "-o", path, "--config", "tiny", *briefly)
        return path

    def model(self) -> tuple[str, str]:
        """A MODEL argument, and its name for the table."""
        return ("starter", "`starter`") if self.is_large else (str(self.tiny_run), "a `tiny` network")


def plies_in(games: list[chess.pgn.Game]) -> int:
    return sum(game.end().ply() for game in games)
