"""Learning only a small vector for a player, in PyTorch, to set beside `finetuning.players`."""

import statistics
from pathlib import Path

import torch

import chessmarro
import chessmarro.torch

from .data import Setting
from .finetuning import masters

# It is added to every square after the stem, so it is what an embedding of the player would give.
VECTOR = "rating.shift.bias"
PASSES = 3
RATE = 0.02
# `finetune` fits the rating too, so the vector starts from a master's.
RATING = 2400


def _learn(start: Path, data: Path, output: Path) -> None:
    network = chessmarro.torch.Network(start).requires_grad_(False)
    vector = network.get_parameter(VECTOR).requires_grad_()
    batches = chessmarro.Batches(data, 64, split="all")
    optimizer = torch.optim.Adam([vector], RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, PASSES * len(batches))
    for epoch in range(PASSES):
        batches.set_epoch(epoch)
        for batch in batches.with_inputs(network.inputs):
            optimizer.zero_grad()
            chessmarro.torch.loss(network(batch.planes, **batch.inputs)[0], batch).backward()
            optimizer.step()
            schedule.step()
    output.write_bytes(network.to_bytes())


def vectors(setting: Setting) -> None:
    rated, tuned, data = (
        setting.folder / name for name in ["rated.safetensors", "tuned.safetensors", "few.parquet"]
    )
    setting.chessmarro("export", "starter", "--elo", RATING, "-o", rated, "--force")
    gains = []
    for name, few, unseen in masters(setting):
        setting.chessmarro("prepare", few, "--player", name, "-o", data, "--force")
        _learn(rated, data, tuned)
        scored = setting.chessmarro(
            "eval", "starter", rated, tuned, "--on", unseen, "--player", name, "--no-overlap"
        )
        before, *after = scored.json["results"]
        gains.append([scores[key] - before[key] for scores in after for key in ["top1", "log_loss"]])
        print(f"| {name} | " + " | ".join(f"{gain:+.4f}" for gain in gains[-1]) + " |", flush=True)
    means = [statistics.mean(column) for column in zip(*gains, strict=True)]
    for what, (top1, log_loss) in [("the rating alone", means[:2]), ("with the vector", means[2:])]:
        print(f"{what}: top-1 {100 * top1:+.1f} points, log-loss {log_loss:+.3f}")
