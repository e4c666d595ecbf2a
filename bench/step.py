"""The training step against PyTorch. It needs nothing but torch, so a GPU machine can run it."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from .peers.tower import Training
from .program import compare, run

ROUNDS = 3


def measure(
    program: Path,
    data: Path,
    config: str,
    device: str,
    seconds: float,
    flags: Sequence[str] = (),
    compile_modes: Sequence[str] = (),
) -> float:
    """Prints the medians of alternating rounds, and returns ours."""

    def our_round() -> Any:
        options = "--config", config, "--device", device, "--threads", torch.get_num_threads(), *flags
        done = run(program, "bench", "--train", data, "--time", f"{1000 * seconds:.0f}ms", "--json", *options)
        return done.json["training"]

    ours = [our_round()]
    peers = {}
    for mode in [None, *compile_modes]:
        name = f"torch.compile ({mode})" if mode else "eager PyTorch"
        for precision in _precisions(device, ours[0]["precision"]):
            peers[name, precision] = Training(ours[0]["config"], precision, torch.device(device), mode)
    rates: dict[tuple[str, str], list[float]] = {key: [] for key in peers}
    for _ in range(ROUNDS):
        for key, peer in peers.items():
            rates[key].append(peer.speed(seconds))
        ours.append(our_round())
    speed: float = statistics.median(step["positions_per_second"] for step in ours)
    what = f"step, {config}, {device}, {ours[0]['precision']}"
    for (name, precision), rounds in rates.items():
        compare(what, speed, f"{name} in {precision}", statistics.median(rounds))
    print(f"  waiting for the loader: {max(step['loader_wait'] for step in ours):.2%} at most", flush=True)
    return speed


def _precisions(device: str, ours: str) -> list[str]:
    """Those that may be the peer's fastest. With no instructions for it, its bf16 is many times slower."""
    if device != "cpu":
        return [ours]
    has_bf16 = (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
        and "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    )
    return ["fp32", "bf16"] if has_bf16 else ["fp32"]
