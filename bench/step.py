"""The training step against eager PyTorch. It needs nothing but torch, so a GPU machine can run it."""

import statistics
from pathlib import Path

import torch

from .peers import tower
from .program import compare, run

ROUNDS = 5


def measure(program: Path, data: Path, config: str, device: str, seconds: float) -> float:
    """Prints the medians of alternating rounds, and returns ours."""
    ours, peer = [], []
    for _ in range(ROUNDS):
        options = ["--config", config, "--device", device, "--threads", torch.get_num_threads(), "--json"]
        step = run(program, "bench", "--train", data, "--time", f"{1000 * seconds:.0f}ms", *options).json[
            "training"
        ]
        ours.append(step)
        peer.append(tower.step_speed(step["config"], step["precision"], torch.device(device), seconds))
    speed: float = statistics.median(step["positions_per_second"] for step in ours)
    compare(f"step, {config}, {device}, {step['precision']}", speed, "eager PyTorch", statistics.median(peer))
    print(f"  waiting for the loader: {max(step['loader_wait'] for step in ours):.2%} at most", flush=True)
    return speed
