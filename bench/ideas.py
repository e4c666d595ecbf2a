"""What each idea in the network and the optimiser is worth, one at a time, in equal wall-clock time."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .data import Setting, stockfish
from .program import settings
from .seeds import table_over_seeds

# The plain network that each idea is added to, or taken from.
BASE = ["blocks=2", "channels=32", "kind=adamw", "batch_size=128", "validation_positions=20000"]
ON_GAMES = {
    "none": [],
    "pieces alone": ["features=12"],
    "attack maps and legal moves, no threats": ["features=48"],
    "hidden layer in the stem": ["stem_channels=96"],
    "dense layer over the board": ["board_channels=128"],
    "squeeze-excitation": ["gate_channels=8"],
    "nested bottleneck blocks": ["bottleneck_channels=16"],
    "attention with a bias for each pair": ["attention_heads=2"],
    "win, draw and loss head": ["outcomes=true"],
    "Muon": ["kind=muon"],
    "constant rate": ["warmup=0", "decay=0"],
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
    seconds = float(os.environ.get("SECONDS_EACH", "15"))

    def trial(data: Path, changes: list[str], seconds: float) -> list[object]:
        return [data, "--config", "tiny", "--time", f"{seconds:.3f}s", *settings(*BASE, *changes)]

    trials = {name: trial(setting.dataset, changes, seconds) for name, changes in ON_GAMES.items()}
    trials["`--teacher starter`"] = [*trials["none"], "--teacher", "starter"]
    table_over_seeds(setting, trials)

    # There are few labels, which a longer run would learn by heart.
    soft, hard = labelled(setting)
    trials = {name: trial(soft, changes, seconds / 3) for name, changes in ON_ENGINE_LABELS.items()}
    table_over_seeds(setting, {"the best move": trial(hard, [], seconds / 3)} | trials)


def parts(setting: Setting) -> None:
    """Changes to the usual network, over equal steps. Its speed says what each one costs."""
    usual = [
        setting.dataset,
        "--config",
        "lines-small",
        "--steps",
        2343,
        *settings("inputs=moves", "rating=1500"),
    ]
    changes = (
        "reply=true attention_heads=2 head_channels=64 gate_channels=8 bottleneck_channels=16 outcomes=true"
    )
    changes += " averaging=200 channels=48 blocks=2"
    plain = [*usual, *settings("reply=false")]
    table_over_seeds(
        setting, {"none": plain} | {change: [*plain, *settings(change)] for change in changes.split()}
    )


def recipes(setting: Setting) -> None:
    """The presets that could be the default for a budget."""
    reads = settings("inputs=moves", "rating=1500")
    trials = {
        f"{seconds} s | `{preset}`": [setting.dataset, "--config", preset, "--time", f"{seconds}s", *reads]
        for seconds in [30, 200]
        for preset in ["small", "lines-small", "lines-medium"]
    }
    table_over_seeds(setting, trials)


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
