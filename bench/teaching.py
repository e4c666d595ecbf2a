"""How right and how quick profiles and exercises are, and marking a whole class at once."""

import io
import json
import os
import random
import statistics
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Barrier
from typing import Any

import chess
import chess.engine
import chess.pgn
import pandas as pd
import zstandard

from .data import Setting, stockfish
from .program import CHESSMARRO, run, serving

SAMPLE_GAMES = 20
SAMPLES = 40
MARKED_GAMES = 200
#: The most that one import takes.
PUZZLES_IN_FILE = 300
CLASS_SIZE = 60
#: Stockfish agrees that a move is right if it is no mistake, and that one is wrong if it is at least an inaccuracy.
MISTAKE, INACCURACY = 0.10, 0.05


def _data() -> Path:
    return Path(os.environ.get("CHESSMARRO_DATA", "data"))


def held_out_games(setting: Setting) -> list[chess.pgn.Game]:
    """Those of `lichess-recent` that no stage of `starter`'s training saw."""
    source, dataset = _data() / "games/lichess-recent.pgn.zst", setting.folder / "whole.parquet"
    setting.chessmarro("prepare", source, "-o", dataset, "--force")
    numbers = set(pd.read_parquet(dataset, columns=["game"], filters=[("fold", "=", 0)])["game"])
    texts = zstandard.open(source, "rt").read().split("\n\n[")
    games = (
        chess.pgn.read_game(io.StringIO(f"[{texts[number - 1].lstrip('[')}")) for number in sorted(numbers)
    )
    return [game for game in games if game and game.headers.get("WhiteElo", "").isdigit()]


def _as_played_by(name: str, games: list[chess.pgn.Game]) -> str:
    """With White renamed, and with no ratings."""
    for game in games:
        game.headers.update(White=name, Black="?")
        for tag in ["WhiteElo", "BlackElo"]:
            game.headers.pop(tag, None)
    return "".join(f"{game}\n\n" for game in games)


def ratings(setting: Setting) -> None:
    """A sample is White's moves in 20 games whose players have nearly the same rating."""
    games = sorted(held_out_games(setting), key=lambda game: int(game.headers["WhiteElo"]))
    starts = range(0, len(games) - SAMPLE_GAMES, len(games) // SAMPLES)
    samples = {f"s{start}": games[start : start + SAMPLE_GAMES] for start in starts}
    true = {
        name: statistics.mean(int(game.headers["WhiteElo"]) for game in all) for name, all in samples.items()
    }
    path = setting.folder / "samples.pgn"
    path.write_text("".join(_as_played_by(name, played) for name, played in samples.items()))
    players = setting.chessmarro("profile", path, "--rating-only").json["players"]
    near = [abs(player["plays_like"] - true[player["name"]]) <= 200 for player in players]
    covered = [
        player["plays_like_interval"][0] <= true[player["name"]] <= player["plays_like_interval"][1]
        for player in players
    ]
    print(f"of {len(players)} samples, {statistics.mean(near):.0%} are within 200", end=", ")
    print(f"and the 90% interval covers {statistics.mean(covered):.0%}", flush=True)


def _losses(engine: chess.engine.SimpleEngine, board: chess.Board, moves: list[str]) -> dict[str, float]:
    def chance(root_moves: list[chess.Move] | None) -> float:
        score = engine.analyse(board, chess.engine.Limit(depth=14), root_moves=root_moves)["score"]
        return score.pov(board.turn).wdl(model="lichess").expectation()

    best = chance(None)
    return {move: best - chance([chess.Move.from_uci(move)]) for move in moves}


def _agreements(exercises: list[dict[str, Any]]) -> list[bool]:
    """On every right move, the mistake that was played, and one other wrong move."""
    rng, agreed = random.Random(0), []
    with chess.engine.SimpleEngine.popen_uci(stockfish()) as engine:
        for exercise in exercises:
            board = chess.Board(exercise["fen"])
            right = [exercise["line"][0], *exercise["also_right"]]
            others = [move.uci() for move in board.legal_moves if move.uci() not in right]
            losses = _losses(engine, board, [*right, exercise["played"], rng.choice(others)])
            agreed += [
                lost < MISTAKE if move in right else lost >= INACCURACY for move, lost in losses.items()
            ]
    return agreed


def profile(setting: Setting) -> None:
    games = random.Random(0).sample(held_out_games(setting), MARKED_GAMES)
    path = setting.folder / "student.pgn"
    with tempfile.TemporaryDirectory() as cache:
        for count in [50, 51, MARKED_GAMES]:
            path.write_text(_as_played_by("student", games[:count]))
            done = run(
                CHESSMARRO, "profile", path, "--json", "--threads", setting.threads, CHESSMARRO_CACHE=cache
            )
            print(f"a profile of {count} games: {done.seconds:.1f} s", flush=True)
    (student,) = done.json["players"]
    print(
        ", ".join(
            f"{phase['name']} {phase['lost']:.1f} lost, {phase['usual']:.1f} usual"
            for phase in student["by_phase"]
        )
    )
    exercises = student["exercises"]
    with ThreadPoolExecutor(setting.threads) as pool:
        parts = [exercises[start :: setting.threads] for start in range(setting.threads)]
        agreed = [agrees for part in pool.map(_agreements, parts) for agrees in part]
    print(
        f"Stockfish agrees with {statistics.mean(agreed):.1%} of {len(agreed)} marks on {len(exercises)} exercises"
    )


class Classroom:
    def __init__(self, facts: dict[str, Any]) -> None:
        self.url, self.token = facts["url"], facts["teacher_token"]

    def ask(self, path: str, body: object = None, nickname: str = "") -> Any:
        """As the teacher, unless a student's nickname is given."""
        headers = {"Authorization": f"Bearer {'' if nickname else self.token}"}
        headers |= {"X-Nickname": nickname, "X-Browser-Key": f"{nickname:_<16}"}
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with urllib.request.urlopen(
            urllib.request.Request(f"{self.url}/api/v1/{path}", content, headers)
        ) as reply:
            return json.loads(reply.read() or "null")


@contextmanager
def _classroom(setting: Setting) -> Iterator[Classroom]:
    with tempfile.TemporaryDirectory(dir=setting.folder) as folder, serving(CHESSMARRO, folder) as (facts, _):
        yield Classroom(facts)


def _import_puzzles(classroom: Classroom, puzzles: pd.DataFrame) -> pd.DataFrame:
    for start in range(0, len(puzzles), PUZZLES_IN_FILE):
        classroom.ask(
            "exercises/import", puzzles[start : start + PUZZLES_IN_FILE].to_csv(index=False).encode()
        )
    return pd.DataFrame(classroom.ask("exercises")).merge(puzzles, left_on="title", right_on="PuzzleId")


def _puzzles() -> pd.DataFrame:
    return pd.read_csv(_data() / "puzzles/lichess-puzzles.csv.zst")


def difficulty(setting: Setting) -> None:
    source, dataset = _data() / "puzzles/lichess-puzzles.csv.zst", setting.folder / "puzzles.parquet"
    setting.chessmarro("prepare", source, "-o", dataset, "--force")
    held_out = set(pd.read_parquet(dataset, columns=["fen"], filters=[("fold", "=", 0)])["fen"])

    def is_held_out(puzzle: "pd.Series[Any]") -> bool:
        board = chess.Board(puzzle["FEN"])
        board.push_uci(puzzle["Moves"].split()[0])
        return board.fen() in held_out

    puzzles = _puzzles()
    with _classroom(setting) as classroom:
        found = _import_puzzles(classroom, puzzles[puzzles.apply(is_held_out, axis=1)])
    correlation = found["difficulty"].corr(found["Rating"], method="spearman")
    error = (found["difficulty"] - found["Rating"]).abs().median()
    print(f"difficulty of {len(found)} puzzles: rank correlation {correlation:.2f}, median error {error:.0f}")


def marking(setting: Setting) -> None:
    """Every student sends a move at the same instant, a right one for half of them."""
    with _classroom(setting) as classroom:
        exercises = _import_puzzles(classroom, _puzzles()[:10])
        classroom.ask("assignments", {"title": "all", "exercises": list(exercises["id"])})
        together = Barrier(CLASS_SIZE)

        def work(number: int) -> list[float]:
            classroom.ask("session/claim", b"", f"s{number}")
            seconds = []
            for exercise in exercises.itertuples():
                line = exercise.solution["line"]
                wrong = next(
                    move.uci() for move in chess.Board(exercise.fen).legal_moves if move.uci() != line[0]
                )
                together.wait()
                start = time.perf_counter()
                classroom.ask(
                    f"exercises/{exercise.id}/attempts",
                    {"moves": line[::2] if number % 2 else [wrong]},
                    f"s{number}",
                )
                seconds.append(time.perf_counter() - start)
            return seconds

        with ThreadPoolExecutor(CLASS_SIZE) as pool:
            waits = [1000 * wait for student in pool.map(work, range(CLASS_SIZE)) for wait in student]
    print(
        f"{CLASS_SIZE} students at once: a mark takes {statistics.median(waits):.0f} ms, and {max(waits):.0f} at most"
    )
