"""Training runs of equal time, each with several seeds."""

import statistics
from collections.abc import Mapping, Sequence

from .data import Setting
from .program import settings

SEEDS = range(3)


def table_over_seeds(setting: Setting, trials: Mapping[str, Sequence[object]]) -> None:
    """Prints a row for each trial, which is `train`'s arguments: the mean and the standard deviation."""
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in trials}
    place = "-o", setting.folder / "run", "--force", "--device", "cpu"
    # A seed at a time, so that a slow spell of the machine falls on all trials alike.
    for seed in SEEDS:
        for name, arguments in trials.items():
            runs[name].append(setting.chessmarro("train", *arguments, *place, *settings(f"seed={seed}")).json)
    for name, seeds in runs.items():
        rate, top1, loss = (
            [done[key] for done in seeds] for key in ["positions_per_second", "val_top1", "val_log_loss"]
        )
        mean, spread = statistics.mean, statistics.stdev
        scores = f"{mean(top1):.1%} ± {100 * spread(top1):.1f} | {mean(loss):.3f} ± {spread(loss):.3f}"
        print(f"| {name} | {mean(rate):,.0f} | {scores} |", flush=True)
