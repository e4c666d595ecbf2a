"""How fast a review is, how its judges agree, and how right the coach's motifs are."""

import io
import json
import os
import statistics
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chess.engine
import chess.pgn
import pandas as pd
import zstandard

from .data import Setting, stockfish
from .peers.reasons import POSITIONAL, is_true, points_claimed, points_won
from .program import EXAMPLES
from .teaching import held_out_games

ROUNDS = 3
JUDGES = {"the default": [], "`starter`": ["--model", "starter"], "`classic`": ["--model", "classic"]}
MOTIFS = ["hangingPiece", "fork", "pin", "skewer", "discoveredAttack", "mate", "backRankMate"]
MOTIFS += ["trappedPiece", "capturingDefender", "promotion"]


def games_in(path: Path) -> Iterator[chess.pgn.Game]:
    with path.open("rb") as file:
        text = io.TextIOWrapper(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))
        while game := chess.pgn.read_game(text):
            yield game


def review(setting: Setting) -> None:
    game = next(game for game in games_in(setting.games) if game.end().ply() == 80)
    path, times, rounds = setting.folder / "game.pgn", [], []
    path.write_text(str(game))
    for _ in range(ROUNDS):
        times.append(setting.chessmarro("review", path, "-o", setting.folder / "r.html", "--force").seconds)
        speeds = setting.chessmarro("bench", "--time", "2s", "--device", "cpu").json["inference"]
        raw = max(speed["positions_per_second"] for speed in speeds)
        played = setting.chessmarro("review", path, "--nodes", 1, "--rollouts", 10, "--device", "cpu").json
        rounds.append((played["rollouts"]["positions_per_second"], raw))
    print(f"review of 40 moves: {statistics.median(times):.1f} s ({min(times):.1f} to {max(times):.1f})")
    for ours, raw in rounds:
        print(
            f"rollouts: {ours:,.0f} positions/s, which is {ours / raw:.0%} of the back end's {raw:,.0f}",
            flush=True,
        )


def judges(setting: Setting) -> None:
    """How far the built-in judges, each at its default, agree with Stockfish at depth 14."""
    count = int(os.environ.get("GAMES", "100"))
    path = setting.folder / "games.pgn"
    path.write_text("\n\n".join(map(str, held_out_games(setting)[:count])))

    def labels(*judge: object) -> tuple[list[str], float]:
        done = setting.chessmarro("review", path, *judge)
        return [move["label"] for game in done.json["games"] for move in game["moves"]], done.seconds

    right, _ = labels("--engine", stockfish(), "--depth", 14)
    for name, judge in JUDGES.items():
        found, seconds = labels(*judge)
        print(f"| {name} | {agreement(right, found)} | {seconds / count:.1f} s |", flush=True)


def checked_claims(reviewed: list[dict[str, Any]]) -> Iterator[tuple[str, bool]]:
    """Each remark that says that its line wins material, and whether Stockfish confirms that."""
    with chess.engine.SimpleEngine.popen_uci(stockfish()) as engine:
        for game in reviewed:
            board = chess.Board(game["fen"])
            for decision in game["moves"]:
                board.push_uci(decision["move"])
                for remark in decision["remarks"]:
                    if claimed := points_claimed(remark):
                        yield f"{board.fen()}: {remark['text']}", points_won(remark, board, engine) >= claimed


def agreement(right: list[str], found: list[str]) -> str:
    pairs, bad = list(zip(right, found, strict=True)), ("mistake", "blunder")
    upheld = [theirs in (*bad, "inaccuracy") for theirs, ours in pairs if ours in bad]
    caught = [ours in bad for theirs, ours in pairs if theirs == "blunder"]
    return " | ".join(f"{statistics.mean(verdicts):.0%} of {len(verdicts)}" for verdicts in [upheld, caught])


def reasons(setting: Setting) -> None:
    """How many of the default judge's mistakes and blunders get a reason that python-chess confirms, and how many
    of its claims to win material Stockfish does."""
    source = Path(os.environ.get("CHESSMARRO_DATA", "data"), "games/lichess-2018-2022-club.pgn.zst")
    count = int(os.environ.get("GAMES", "100"))
    reviewed = setting.chessmarro("review", source, "--games", count).json["games"]
    kinds: Counter[str] = Counter()
    for game, review in zip(games_in(source), reviewed, strict=False):
        for node, decision in zip(game.mainline(), review["moves"], strict=True):
            if decision["label"] in ("mistake", "blunder"):
                kinds[_kind_of_reason(decision["remarks"], node.board())] += 1
    for kind, number in kinds.most_common():
        print(f"{kind}: {number / kinds.total():.1%} of {kinds.total()}", flush=True)
    verdicts = [is_confirmed for _, is_confirmed in checked_claims(reviewed)]
    print(f"Stockfish confirms {statistics.mean(verdicts):.1%} of {len(verdicts)} claims to win material")


def _kind_of_reason(remarks: list[dict[str, Any]], board: chess.Board) -> str:
    if not remarks:
        return "only the refutation"
    if not all(is_true(remark, board) for remark in remarks):
        return "not confirmed"
    return "a fact of the position" if remarks[0]["motif"] in POSITIONAL else "mate, a draw or material"


def motif_figures(puzzles: pd.DataFrame, nodes: int | None = None) -> dict[str, tuple[int, float, float]]:
    """By motif, how often it was found, its precision and its recall."""
    lines = "".join(f"{fen};{moves}\n" for fen, moves in zip(puzzles["FEN"], puzzles["Moves"], strict=True))
    command = [str(EXAMPLES / "motifs"), *([str(nodes)] if nodes else [])]
    found = [
        json.loads(line) for line in subprocess.check_output(command, input=lines, text=True).splitlines()
    ]
    # Lichess has filed a discovered check under either name.
    themes = [names.replace("discoveredCheck", "discoveredAttack").split() for names in puzzles["Themes"]]
    figures = {}
    for motif in MOTIFS:
        hits = [motif in right for motifs, right in zip(found, themes, strict=True) if motif in motifs]
        figures[motif] = (
            len(hits),
            sum(hits) / max(1, len(hits)),
            sum(hits) / sum(motif in names for names in themes),
        )
    return figures


def unseen_puzzles(data: Path) -> pd.DataFrame:
    """Every second one. The detectors were tuned on the others."""
    return pd.read_csv(data / "puzzles/lichess-puzzles.csv.zst")[1::2]


def motifs(_: Setting) -> None:
    puzzles = unseen_puzzles(Path(os.environ.get("CHESSMARRO_DATA", "data")))
    for source, nodes in [("the solution", None), ("classic's line", 20_000)]:
        for motif, (count, precision, recall) in motif_figures(puzzles, nodes).items():
            print(
                f"{motif} in {source}: found {count:,}, precision {precision:.1%}, recall {recall:.1%}",
                flush=True,
            )
