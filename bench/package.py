"""The Python package's batches, and training in several processes."""

import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import chess
import pyarrow.parquet

import chessmarro

from .data import Setting
from .peers import encoding
from .program import compare, run

ROUNDS = 3
BATCH = 256


def _encode(rows: list[dict[str, str]]) -> int:
    for row in rows:
        encoding.planes(chess.Board(row["fen"]))
        encoding.policy_index(chess.Move.from_uci(row["move"]))
    return len(rows)


def batches(setting: Setting) -> None:
    """A whole pass from the file, against python-chess with its rows in memory and a process on each core."""
    rows = next(
        pyarrow.parquet.ParquetFile(setting.dataset).iter_batches(20_000, columns=["fen", "move"])
    ).to_pylist()
    ours, peer = [], []
    with ProcessPoolExecutor(setting.threads) as pool:
        list(pool.map(_encode, [rows[:10]] * setting.threads))
        for _ in range(ROUNDS):
            source, start = chessmarro.Batches(setting.dataset, BATCH), time.perf_counter()
            ours.append(sum(len(batch.planes) for batch in source) / (time.perf_counter() - start))
            start = time.perf_counter()
            peer.append(sum(pool.map(_encode, [rows] * setting.threads)) / (time.perf_counter() - start))
    compare("Python batches", statistics.median(ours), "python-chess", statistics.median(peer))


def ranks(setting: Setting) -> None:
    # One window, which is read before the clock starts. Reading the next would be a tenth of so short a run.
    data = setting.folder / "part.parquet"
    setting.chessmarro("prepare", setting.games, "--limit", 500_000, "-o", data, "--force")

    def speed(name: str, count: int, batch: int) -> float:
        job = (
            "train",
            data,
            "-o",
            setting.folder / name,
            "--force",
            "--config",
            "small",
            "--time",
            "15s",
        )
        options = "--set", f"batch_size={batch}", "--set", "validation_positions=100", "--set", "snapshots=0"
        machine = "--device", "cpu", "--threads", 1, "--gpus", count, "--json"
        return float(
            run(sys.executable, "-m", "chessmarro", *job, *options, *machine).json["positions_per_second"]
        )

    rounds = []
    for _ in range(ROUNDS):
        with ThreadPoolExecutor() as pool:
            apart = sum(pool.map(speed, "ab", [1, 1], [BATCH] * 2))
        rounds.append((speed("a", 1, BATCH), speed("a", 2, 2 * BATCH), speed("a", 2, BATCH), apart))
    one, *others = map(statistics.median, zip(*rounds, strict=True))
    names = [f"two ranks, {BATCH} each", f"two ranks, {BATCH // 2} each", "two runs that share nothing"]
    for name, speed in zip(names, others, strict=True):
        compare(name, speed, f"one rank, {BATCH}", one)
