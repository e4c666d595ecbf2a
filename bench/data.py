"""Benchmarks of `prepare`, the loader and `label`."""

import os
import resource
import shutil
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import zstandard

from .peers.convert import convert
from .program import CHESSMARRO, EXAMPLES, Run, compare, peak_megabytes, run

ROUNDS = 3
PEER_POSITIONS = 100_000


@dataclass
class Setting:
    games: Path
    """All the games, as one `.zst` file."""
    dataset: Path
    positions: int
    folder: Path
    threads: int

    def chessmarro(self, *arguments: object) -> Run:
        return run(CHESSMARRO, *arguments, "--threads", self.threads, "--json")

    def copies(self, positions: float) -> list[Path]:
        return [self.games] * int(positions / self.positions + 1)


def _sample_of_games(setting: Setting) -> Path:
    """From all through the file, since its later games have comments and take longer to read."""
    with setting.games.open("rb") as file:
        text = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True).read()
    games = text.split(b"[Event ")[1 :: max(1, setting.positions // PEER_POSITIONS)]
    sample = setting.folder / "sample.pgn.zst"
    sample.write_bytes(zstandard.compress(b"".join(b"[Event " + game for game in games)))
    return sample


def prepare(setting: Setting) -> None:
    # Each of the peers' threads takes a file of its own, so they have nothing to coordinate.
    long = setting.folder / "long.pgn.zst"
    long.write_bytes(b"".join(path.read_bytes() for path in setting.copies(48e6)))
    files, ours, bare, python = [long] * setting.threads, [], [], []
    samples = [_sample_of_games(setting)] * setting.threads
    for _ in range(ROUNDS):
        prepared = setting.chessmarro("prepare", *files, "-o", setting.folder / "long.parquet", "--force")
        replayed = run(EXAMPLES / "replay_loop", *files)
        assert prepared.json["positions"] == int(replayed.output)
        ours.append(prepared.json["positions"] / prepared.seconds)
        bare.append(int(replayed.output) / replayed.seconds)
        with ProcessPoolExecutor(setting.threads) as pool:
            outputs = [setting.folder / f"peer-{number}.parquet" for number in range(setting.threads)]
            start = time.perf_counter()
            python.append(sum(pool.map(convert, samples, outputs)) / (time.perf_counter() - start))
    compare("PGN to dataset", statistics.median(ours), "python-chess", statistics.median(python))
    compare("PGN to dataset", statistics.median(ours), "bare replay loop", statistics.median(bare))
    print(f"dataset: {setting.dataset.stat().st_size / setting.positions:.1f} bytes a position")


def loader(setting: Setting) -> None:
    command = EXAMPLES / "loader_rate", setting.dataset
    rounds = [run(*command, RAYON_NUM_THREADS=str(setting.threads)).output.split() for _ in range(ROUNDS)]
    ours, plain = (statistics.median(map(float, rates)) for rates in zip(*rounds, strict=True))
    compare("dataset to shuffled batches", ours, "plain FEN-to-moves loop", plain)


def shards(setting: Setting) -> None:
    """The processor time of one rank's loader for two epochs, with what it reads at the start."""

    def seconds(ranks: int) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        run(EXAMPLES / "rank_epoch", setting.dataset, ranks, 2, RAYON_NUM_THREADS=str(setting.threads))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    counts = [1, 2, 4, 8]
    rounds = [[seconds(ranks) for ranks in counts] for _ in range(ROUNDS)]
    medians = [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]
    for ranks, seconds in zip(counts, medians, strict=True):
        print(
            f"the loader of one rank in {ranks}: {seconds:.1f} s, {seconds / medians[0]:.2f} of a lone one's",
            flush=True,
        )


def stockfish() -> str:
    return shutil.which("stockfish", path=f"{os.environ['PATH']}:/usr/games") or "stockfish"


def label(setting: Setting) -> None:
    for nodes, positions in [(1_000, 12_000), (20_000, 1_500)]:
        part, output = setting.folder / "part.parquet", setting.folder / "labelled.parquet"
        setting.chessmarro("prepare", setting.games, "-o", part, "--limit", positions, "--force")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = setting.chessmarro(
            "label", part, "-o", output, "--engine", stockfish(), "--nodes", nodes, "--force"
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        used = (
            (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
            / setting.threads
            / done.seconds
        )
        print(f"label, {nodes:,} nodes: engines busy {done.json['busy']:.1%} of the searching pass,", end=" ")
        print(f"cores {used:.1%} of the whole command; {done.json['searched'] / done.seconds:.0f} searches/s")


def memory(setting: Setting) -> None:
    output = setting.folder / "large.parquet"
    for positions in [10_000_000, 100_000_000]:
        command = ["prepare", *setting.copies(positions), "--limit", positions, "-o", output, "--force"]
        for name, arguments in [("prepare --dedupe", [*command, "--dedupe"]), ("prepare", command)]:
            peak = peak_megabytes(CHESSMARRO, *arguments, "--threads", setting.threads)
            print(f"{name}, {positions:,} positions: {peak:.0f} MB at the peak", flush=True)
    print(f"start-up alone: {peak_megabytes(CHESSMARRO, '--version'):.0f} MB")
