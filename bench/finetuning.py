"""Fine-tuning on one player, beside a control tuned on others, and on twenty scenarios."""

import os
import random
import re
from pathlib import Path

import pyarrow.parquet as pq
import zstandard

from .data import Setting

PLAYERS = ["Tal", "Petrosian", "Alekhine"]
GAMES = 1_500
SCENARIOS = 20
GENERAL_POSITIONS = 60_000


def shuffled_games(path: Path) -> list[bytes]:
    games = re.split(rb"(?=\[Event )", zstandard.open(path).read())[1:]
    return random.Random(0).sample(games, len(games))


def finetune(setting: Setting) -> None:
    data, folder = Path(os.environ["CHESSMARRO_DATA"]), setting.folder
    games = {name: shuffled_games(data / f"players/{name}.pgn.zst") for name in PLAYERS}
    player, *others = PLAYERS
    files = {
        "own.pgn": games[player][:GAMES],
        "unseen.pgn": games[player][GAMES:],
        "control.pgn": [game for name in others for game in games[name][: GAMES // len(others)]],
        "scenarios.epd": (data / "mates/wac.epd").read_bytes().splitlines(keepends=True)[:SCENARIOS],
    }
    for name, records in files.items():
        (folder / name).write_bytes(b"".join(records))
    held_out = pq.read_table(setting.dataset, filters=[("fold", "=", 0)]).to_pandas()
    held_out.sample(min(GENERAL_POSITIONS, len(held_out)), random_state=0).to_parquet(
        folder / "general.parquet"
    )

    def scores(model: object, suite: str, *selection: str) -> str:
        (found,) = setting.chessmarro("eval", model, "--on", folder / suite, "--no-overlap", *selection).json[
            "results"
        ]
        later = f"{found['top1_from_ply_10']:.1%}" if found["top1_from_ply_10"] else "-"
        return f"{found['top1']:.1%} | {later} | {found['log_loss']:.3f}"

    def row(name: str, model: object, seconds: float, *suite: str) -> None:
        print(
            f"| {name} | {seconds:.0f} s | {scores(model, *suite)} | {scores(model, 'general.parquet')} |",
            flush=True,
        )

    unseen = "unseen.pgn", "--player", player
    row("starter", "starter", 0, *unseen)
    for name, file, names, suite in [
        (f"tuned on {player}", "own.pgn", [player], unseen),
        (f"tuned on {' and '.join(others)}", "control.pgn", others, unseen),
        ("tuned on the scenarios, and scored on them", "scenarios.epd", [], ("scenarios.epd",)),
    ]:
        selection = [word for name in names for word in ["--player", name]]
        done = setting.chessmarro(
            "finetune", "starter", folder / file, *selection, "-o", folder / "tuned", "--force"
        )
        row(name, folder / "tuned", done.seconds, *suite)
    print(f"starter on the scenarios: {scores('starter', 'scenarios.epd')}")
