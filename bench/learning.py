"""How soon a default run gets good, and what lookahead and stored teachers add. All on recent Lichess games."""

import statistics
from pathlib import Path
from typing import Any

from .data import Setting
from .starter import RECENT, data_folder, held_out, scores, slow_games

SHORT_SECONDS = [30, 200]
TIMED_POSITIONS = 10_000
ROUNDS = 3


def _train(setting: Setting, seconds: int) -> Path:
    folder = setting.folder / f"{seconds}s"
    flags = "--time", f"{seconds}s", "--device", "cpu"
    done = setting.chessmarro("train", data_folder() / RECENT, "-o", folder, *flags).json
    print(f"{folder.name}: {done['positions']:,} positions in {done['seconds']:.0f} s", flush=True)
    return folder


def _print(what: str, report: Any) -> None:
    for result in report["results"]:
        name = Path(result["model"]).name
        figures = f"{result['positions']:,} | {result['top1']:.1%} | {result['log_loss']:.3f}"
        print(f"| {name} | {what} | {figures} |", flush=True)


def sooner(setting: Setting) -> None:
    runs = [_train(setting, seconds) for seconds in SHORT_SECONDS]
    _print("all", scores(setting, held_out(setting, RECENT), *runs))


def _beside_maia(setting: Setting, seconds: int) -> None:
    games = held_out(setting, RECENT)[::2]
    models = _train(setting, seconds), data_folder() / "networks/maia-1500.pb.gz"
    for flags in [], ["--lookahead"]:
        report = scores(setting, games, *models, *flags)
        _print("every other position", report)
        print(f"p = {report['comparisons'][0]['p_value']:.1g}")


def minutes(setting: Setting) -> None:
    _beside_maia(setting, 600)


def hour(setting: Setting) -> None:
    _beside_maia(setting, 3_600)


def lookahead(setting: Setting) -> None:
    games = held_out(setting, RECENT)[::2]
    for flags in [], ["--lookahead"]:
        _print("every other position", scores(setting, games, "starter", *flags))
        _print("the slow ones", scores(setting, slow_games(games), "starter", *flags))
    ratios = []
    for _ in range(ROUNDS):
        command = "eval", "starter", "--on", setting.dataset, "--limit", TIMED_POSITIONS, "--no-overlap"
        ratios.append(
            setting.chessmarro(*command, "--lookahead").seconds / setting.chessmarro(*command).seconds
        )
    print(f"with lookahead, starter takes {statistics.median(ratios):.2f} times as long")


def teachers(setting: Setting) -> None:
    """The step's speed on a dataset with a teacher's answers, against that on the same rows without."""
    plain, taught = setting.folder / "plain.parquet", setting.folder / "taught.parquet"
    setting.chessmarro("prepare", setting.dataset, "--limit", 100_000, "-o", plain)
    setting.chessmarro("label", plain, "--model", "starter-2", "-o", taught)
    print(f"the answers take {(taught.stat().st_size - plain.stat().st_size) / 100_000:.0f} bytes a position")
    flags = "-o", setting.folder / "run", "--force", "--time", "4s", "--device", "cpu"
    rounds = [
        [setting.chessmarro("train", data, *flags).json for data in [plain, taught]] for _ in range(ROUNDS)
    ]
    ratio = statistics.median(
        pupil["positions_per_second"] / alone["positions_per_second"] for alone, pupil in rounds
    )
    wait = max(pupil["loader_wait"] for _, pupil in rounds)
    print(f"the step has {ratio:.2f} of its plain speed, and waits for the loader {wait:.2%} of the time")
