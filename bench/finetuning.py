"""Fine-tuning on one player, beside a control tuned on others; on twenty scenarios; and on a few games."""

import os
import random
import re
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq
import zstandard

from .data import Setting

PLAYERS = ["Tal", "Petrosian", "Alekhine"]
GAMES = 1_500
SCENARIOS = 20
GENERAL_POSITIONS = 60_000
FEW_GAMES = 30
SCORED_GAMES = 100
MASTERS = 10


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


def masters(setting: Setting) -> Iterator[tuple[str, Path, Path]]:
    """For each of those with the most games: the name, a file of a few games, and one of others."""
    games = defaultdict(list)
    for game in shuffled_games(Path(os.environ["CHESSMARRO_DATA"], "masters/historic-masters.pgn.zst")):
        for name in re.findall(rb'\[(?:White|Black) "(.*)"\]', game):
            games[name.decode("latin-1")].append(game)
    few, unseen = setting.folder / "few.pgn", setting.folder / "unseen.pgn"
    for name in sorted(games, key=lambda name: -len(games[name]))[:MASTERS]:
        few.write_bytes(b"".join(games[name][:FEW_GAMES]))
        unseen.write_bytes(b"".join(games[name][FEW_GAMES:][:SCORED_GAMES]))
        yield name, few, unseen


def players(setting: Setting) -> None:
    """What a few of a master's games teach about their others."""
    tuned, gains = setting.folder / "tuned", []
    for name, few, unseen in masters(setting):
        done = setting.chessmarro("finetune", "starter", few, "--player", name, "-o", tuned, "--force")
        before, after = (
            setting.chessmarro("eval", model, "--on", unseen, "--player", name, "--no-overlap").json[
                "results"
            ][0]
            for model in ["starter", tuned]
        )
        gains.append(100 * (after["top1"] - before["top1"]))
        log_loss = after["log_loss"] - before["log_loss"]
        print(f"| {name} | {done.seconds:.0f} s | {gains[-1]:+.1f} | {log_loss:+.3f} |", flush=True)
    print(f"top-1 gains {statistics.mean(gains):+.1f} points on average")
