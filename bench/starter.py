"""`starter` beside Maia and `starter-1`, on games and puzzles that no stage of its training saw."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from .data import Setting

#: Each Maia network is scored on the moves of players within so many points of its rating.
BAND = 100
MAIA_RATINGS = [1_100, 1_500, 1_900]
MAX_POSITIONS = 40_000
CONTEXT = ["history", "rating", "opponent_rating", "clock", "time_control"]


def _data() -> Path:
    return Path(os.environ.get("CHESSMARRO_DATA", "data"))


def _held_out(setting: Setting, name: str) -> pd.DataFrame:
    dataset = setting.folder / "whole.parquet"
    setting.chessmarro("prepare", _data() / name, "-o", dataset, "--force")
    return pd.read_parquet(dataset, filters=[("fold", "=", 0)], dtype_backend="pyarrow")


def _scores(setting: Setting, rows: pd.DataFrame, *arguments: object) -> Any:
    suite = setting.folder / "suite.parquet"
    rows.to_parquet(suite, index=False)
    return setting.chessmarro("eval", *arguments, "--on", suite, "--no-overlap").json


def _compare(setting: Setting, what: str, rows: pd.DataFrame, rival: object) -> None:
    report = _scores(setting, rows.head(MAX_POSITIONS), "starter", rival)
    scores = " | ".join(
        f"{own['model']} {own['top1']:.1%}, {own['log_loss']:.3f}" for own in report["results"]
    )
    (comparison,) = report["comparisons"]
    positions = report["results"][0]["positions"]
    print(f"| {what} | {positions:,} | {scores} | p = {comparison['p_value']:.1g} |", flush=True)


def moves(setting: Setting) -> None:
    games = _held_out(setting, "games/lichess-recent.pgn.zst")
    (own,) = _scores(setting, games, "starter")["results"]
    print(f"all {own['positions']:,}: top-1 {own['top1']:.1%}, log-loss {own['log_loss']:.3f}", flush=True)
    for rating in MAIA_RATINGS:
        band = games[games["rating"].between(rating - BAND, rating + BAND).fillna(False)]
        _compare(setting, f"players near {rating}", band, _data() / f"networks/maia-{rating}.pb.gz")
    _compare(setting, "a bare FEN", games.drop(columns=CONTEXT), "starter-1")


def puzzles(setting: Setting) -> None:
    for name in ["lichess-puzzles-more", "lichess-puzzles"]:
        rows = _held_out(setting, f"puzzles/{name}.csv.zst")
        for model in [("starter", "--elo", "best"), ("starter-1",)]:
            (own,) = _scores(setting, rows, *model)["results"]
            mates = next(group for group in own["groups"] if group["name"] == "mateIn1")
            print(
                f"{name}, {model[0]}: {own['puzzles_solved']:.1%} of {own['puzzles']:,} solved,"
                f" and {mates['puzzles_solved']:.1%} of {mates['puzzles']:,} mates in one",
                flush=True,
            )
