"""What each idea in the network and the optimiser is worth, one at a time, in equal wall-clock time."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .data import Setting, stockfish
from .program import settings

# The plain network that each idea is added to, or taken from.
BASE = ["blocks=2", "channels=32", "kind=adamw", "batch_size=128", "validation_positions=30000"]
ON_GAMES = {
    "base": [],
    "pieces alone": ["features=12"],
    "attack maps and legal moves, no threats": ["features=48"],
    "hidden layer in the stem": ["stem_channels=96"],
    "dense layer over the board": ["board_channels=128"],
    "squeeze-excitation": ["gate_channels=8"],
    "nested bottleneck blocks": ["bottleneck_channels=16"],
    "attention with a bias for each pair": ["attention_heads=2"],
    "win, draw and loss head": ["outcomes=true"],
    "rating-aware": ["rating=1500"],
    "Muon": ["kind=muon"],
    "constant rate": ["warmup=0", "decay=0"],
    "constant rate, averaged": ["warmup=0", "decay=0", "averaging=200"],
    "averaged": ["averaging=200"],
}
ON_ENGINE_LABELS = {
    "soft targets": [],
    "soft targets, second policy head": ["soft_policy=true"],
    "soft targets, value for each move": ["move_values=true"],
    "soft targets, mirrored": ["mirror=true"],
}
LABELLED_POSITIONS = 60_000


def ideas(setting: Setting) -> None:
    seconds = os.environ.get("SECONDS_EACH", "20")

    def trial(name: str, data: Path, changes: list[str], *flags: object) -> None:
        options = settings(*BASE, *changes)
        run = "-o", setting.folder / "run", "--force", "--config", "tiny", "--time", f"{seconds}s"
        done = setting.chessmarro("train", data, *run, "--device", "cpu", *options, *flags).json
        scores = f"{done['val_top1']:.1%} | {done['val_log_loss']:.3f}"
        print(f"| {name} | {done['positions_per_second']:,.0f} | {scores} |", flush=True)

    for name, changes in ON_GAMES.items():
        trial(name, setting.dataset, changes)
    trial("base, another seed", setting.dataset, ["seed=1"])
    trial("distilled from starter", setting.dataset, [], "--teacher", "starter")

    soft, hard = labelled(setting)
    trial("engine's best move", hard, [])
    for name, changes in ON_ENGINE_LABELS.items():
        trial(name, soft, changes)


def labelled(setting: Setting) -> tuple[Path, Path]:
    """Engine labels with and without soft targets. Both hold out a fifth, with the best move alone."""
    soft, hard = setting.folder / "soft.parquet", setting.folder / "hard.parquet"
    search = "--engine", stockfish(), "--depth", 3, "--multipv", 4, "--option", "Hash=1"
    setting.chessmarro("label", setting.dataset, "--limit", LABELLED_POSITIONS, "-o", soft, *search)
    table = pq.read_table(soft)
    rows = table.to_pandas()
    rows["fold"] //= 10
    for path, plain in [(soft, rows.fold == 0), (hard, rows.fold >= 0)]:
        rows.loc[plain, ["policy", "move_values"]] = None
        changed = pa.Table.from_pandas(rows, table.schema)
        pq.write_table(changed.replace_schema_metadata({"chessmarro.dataset.version": "1"}), path)
    return soft, hard
