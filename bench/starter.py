"""`starter` beside Maia and `starter-2`, on games and puzzles that no stage of its training saw."""

import os
import subprocess
from pathlib import Path
from typing import Any

import pandas as pd

from .data import Setting
from .program import CHESSMARRO

RECENT = "games/lichess-recent.pgn.zst"
#: Each Maia network is scored on the moves of players within so many points of its rating.
BAND = 100
MAIA_RATINGS = [1_100, 1_500, 1_900]
#: Lichess calls a game rapid from this many seconds for 40 moves.
SLOW_SECONDS = 480
SLOW_RATINGS = 1_600, 2_300
MATCH_GAMES = 400


def data_folder() -> Path:
    return Path(os.environ.get("CHESSMARRO_DATA", "data"))


def held_out(setting: Setting, name: str) -> pd.DataFrame:
    dataset = setting.folder / "whole.parquet"
    setting.chessmarro("prepare", data_folder() / name, "-o", dataset, "--force")
    return pd.read_parquet(dataset, filters=[("fold", "=", 0)], dtype_backend="pyarrow")


def scores(setting: Setting, rows: pd.DataFrame, *arguments: object) -> Any:
    suite = setting.folder / "suite.parquet"
    rows.to_parquet(suite, index=False)
    return setting.chessmarro("eval", *arguments, "--on", suite, "--no-overlap").json


def _compare(setting: Setting, what: str, rows: pd.DataFrame, *models: object) -> None:
    report = scores(setting, rows, *models)
    figures = " | ".join(
        f"{result['model']} {result['top1']:.1%}, {result['log_loss']:.3f}" for result in report["results"]
    )
    (comparison,) = report["comparisons"]
    positions = report["results"][0]["positions"]
    print(f"| {what} | {positions:,} | {figures} | p = {comparison['p_value']:.1g} |", flush=True)


def _is_slow(time_control: str) -> bool:
    base, _, increment = time_control.partition("+")
    return base.isdigit() and int(base) + 40 * int(increment or 0) >= SLOW_SECONDS


def slow_games(games: pd.DataFrame) -> pd.DataFrame:
    return games[games["rating"].between(*SLOW_RATINGS).fillna(False) & games["time_control"].map(_is_slow)]


def _plain_export(setting: Setting, name: str) -> Path:
    file = setting.folder / f"{name}-export.onnx"
    setting.chessmarro("export", name, "-o", file, "--force")
    return file


def protocol(setting: Setting) -> None:
    """Every network on every band of ratings, with the positions that the Maia papers would keep."""
    maias = [data_folder() / f"networks/maia-{rating}.pb.gz" for rating in MAIA_RATINGS]
    suite = setting.folder / "suite.parquet"
    held_out(setting, RECENT).to_parquet(suite, index=False)
    flags = "--on", suite, "--no-overlap", "--protocol", "maia"
    subprocess.run([CHESSMARRO, "eval", "starter", *maias, *flags], check=True)


def moves(setting: Setting) -> None:
    games = held_out(setting, RECENT)
    _compare(setting, "all", games, "starter", "starter-2")
    for rating in MAIA_RATINGS:
        band = games[games["rating"].between(rating - BAND, rating + BAND).fillna(False)]
        _compare(
            setting,
            f"players near {rating}",
            band,
            "starter",
            data_folder() / f"networks/maia-{rating}.pb.gz",
        )
    slow = slow_games(games)
    _compare(setting, "slow games", slow, "starter", data_folder() / "networks/maia-1900.pb.gz")
    exports = [_plain_export(setting, name) for name in ["starter", "starter-2"]]
    for what, rows in [
        ("exports, every fifth position", games[::5]),
        ("exports, every other slow one", slow[::2]),
    ]:
        _compare(setting, what, rows, *exports)


def puzzles(setting: Setting) -> None:
    """`starter` trains on none of the natural mix, and `starter-2` on all but one in fifty of it."""
    natural = "puzzles/lichess-puzzles.csv.zst"
    whole = setting.chessmarro(
        "eval", "starter", "--elo", "best", "--on", data_folder() / natural, "--no-overlap"
    ).json
    _print_puzzles("the natural mix", whole)
    for name in ["puzzles/lichess-puzzles-more.csv.zst", natural]:
        _print_puzzles(
            f"held out of {name}",
            scores(setting, held_out(setting, name), "starter", "starter-2", "--elo", "best"),
        )
    players = [f"{name},elo=best,name={name}" for name in ["starter", "starter-2"]]
    folder = setting.folder / "best"
    match = setting.chessmarro(
        "tournament", *players, "--nodes", 1, "--games", MATCH_GAMES, "-o", folder
    ).json
    print(
        f"at best, with one node: {match['elo_difference']:+.0f} ± {match['elo_difference_error']:.0f} Elo",
        flush=True,
    )


def _print_puzzles(what: str, report: Any) -> None:
    for result in report["results"]:
        mates = next(group for group in result["groups"] if group["name"] == "mateIn1")
        print(
            f"{what}, {result['model']}: {result['puzzles_solved']:.1%} of {result['puzzles']:,} solved,"
            f" and {mates['puzzles_solved']:.1%} of {mates['puzzles']:,} mates in one",
            flush=True,
        )
