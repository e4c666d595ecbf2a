"""`make bench`, or `make bench ONLY="prepare loader"`. Run nothing else meanwhile."""

import argparse
import os
import tempfile
from pathlib import Path

import torch

from . import (
    context,
    data,
    finetuning,
    ideas,
    inference,
    learning,
    package,
    player_vector,
    playing,
    release,
    reviewing,
    serving,
    site,
    starter,
    teaching,
    training,
    uci,
    waits,
)
from .program import CHESSMARRO, ROOT, run

USUAL = [
    data.prepare,
    data.loader,
    data.shards,
    data.label,
    data.memory,
    training.step,
    training.training_memory,
    inference.inference,
    inference.startup,
    context.maia,
    playing.search,
    serving.serve,
    serving.crowd,
    reviewing.review,
    site.site,
    teaching.marking,
    package.batches,
    package.ranks,
]
# These take long, and run only when named.
LONG = [
    release.release,
    training.step_on_avx2,
    training.race,
    learning.sooner,
    learning.minutes,
    learning.hour,
    learning.lookahead,
    learning.teachers,
    ideas.ideas,
    ideas.parts,
    ideas.recipes,
    context.inputs,
    starter.moves,
    starter.protocol,
    starter.puzzles,
    finetuning.finetune,
    finetuning.players,
    player_vector.vectors,
    playing.classic,
    playing.strength,
    playing.levels,
    uci.uci,
    reviewing.judges,
    reviewing.reasons,
    reviewing.motifs,
    teaching.ratings,
    teaching.profile,
    teaching.difficulty,
    waits.waits,
]
BENCHMARKS = {benchmark.__name__: benchmark for benchmark in USUAL + LONG}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()}")
    # Our reader and loader have threads besides the pool's, so both sides are held to the same cores.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    torch.set_num_threads(arguments.threads)
    real = sorted(Path(os.environ.get("CHESSMARRO_DATA", "data")).glob("games/*.pgn.zst"))
    sources = real or [ROOT / "sample/games.pgn.zst"]
    print(f"{arguments.threads} threads; games from {sources[0].parent}")
    with tempfile.TemporaryDirectory() as name:
        games, dataset = Path(name, "games.pgn.zst"), Path(name, "games.parquet")
        games.write_bytes(b"".join(path.read_bytes() for path in sources))
        positions = run(CHESSMARRO, "prepare", games, "-o", dataset, "--json").json["positions"]
        for benchmark in [BENCHMARKS[name] for name in arguments.names] or USUAL:
            benchmark(data.Setting(games, dataset, positions, Path(name), arguments.threads))


if __name__ == "__main__":
    main()
