"""Benchmarks of training."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import patch

import torch

from . import step as against_pytorch
from .data import Setting
from .peers import maia, original
from .peers.positions import Positions
from .program import CHESSMARRO, EXAMPLES, peak_megabytes, run

VALIDATION_POSITIONS = 20_000
# More than the baseline gets through in half an hour on two fast cores.
TRAINING_POSITIONS = 4_000_000
LEADS = [800, 400, 200, 100, 40, 20, 10, 5, 2, 1]


def step(setting: Setting) -> None:
    # `starter`'s own batch is for a GPU.
    flags = "--set", "batch_size=256"
    model = setting.folder / "one-step"
    for config in ["small", "starter", "chessmarro-6"]:
        speed = against_pytorch.measure(
            CHESSMARRO, setting.dataset, config, "cpu", 3, flags, ["default"] * (config == "small")
        )
        one_step = "--config", config, "--steps", 1, "--set", "validation_positions=1", *flags
        setting.chessmarro("train", setting.dataset, "-o", model, "--force", "--device", "cpu", *one_step)
        forward = setting.chessmarro(
            "bench", model, "--backend", "native", "--batch", 256, "--time", "3s"
        ).json
        passes = forward["inference"][0]["positions_per_second"] / speed
        yardstick = forward["yardstick"]
        peak = 3 * yardstick["multiply_adds"] * speed / yardstick["peak_multiply_adds_per_second"]
        print(
            f"  {passes:.1f} forward passes, and {peak:.0%} of the peak as the network is written", flush=True
        )
    print(run(EXAMPLES / "serial_share").output, end="")


def step_on_avx2(setting: Setting) -> None:
    """As on a laptop with no AVX-512. PyTorch's libraries read their limits when they load, so it has its own process."""
    limits = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
    # What it has compiled for AVX-512 would be taken for its own.
    limits["TORCHINDUCTOR_CACHE_DIR"] = str(setting.folder / "compiled")
    with (
        patch.dict(os.environ, limits),
        ProcessPoolExecutor(1, get_context("spawn"), torch.set_num_threads, (setting.threads,)) as pool,
    ):
        pool.submit(
            against_pytorch.measure,
            CHESSMARRO,
            setting.dataset,
            "small",
            "cpu",
            3,
            ["--kernel", "avx2"],
            ["default"],
        ).result()


def training_memory(setting: Setting) -> None:
    data = setting.folder / "large.parquet"
    for positions in [10_000_000, 100_000_000]:
        setting.chessmarro("prepare", *setting.copies(positions), "--limit", positions, "-o", data, "--force")
        command = "train", data, "-o", setting.folder / "run", "--force", "--config", "small", "--steps", 300
        peak = peak_megabytes(CHESSMARRO, *command, "--device", "cpu", "--threads", setting.threads)
        print(f"train, {positions:,} positions: {peak:.0f} MB at the peak", flush=True)


def race(setting: Setting) -> None:
    """Gives each baseline its time, then finds the shortest of our runs that does as well."""
    seconds = 60 * float(os.environ.get("BASELINE_MINUTES", "30"))
    validation = Positions(setting.dataset, "validation", VALIDATION_POSITIONS)
    training = Positions(setting.dataset, "training", min(TRAINING_POSITIONS, int(4_000 * seconds)))
    ours: dict[int, tuple[float, float]] = {}
    for name, train in [("the original recipe", original.train), ("the Maia-style baseline", maia.train)]:
        network, seen = train(training, seconds)
        target = validation.top1(network)
        print(f"{name}: {target:.1%} top-1 after {seconds:.0f} s and {seen:,} positions", flush=True)
        for lead in LEADS:
            ours[lead] = ours.get(lead) or _our_run(setting, seconds / lead)
            top1, taken = ours[lead]
            print(f"  ours: {top1:.1%} after {taken:.1f} s, {seconds / taken:.1f} times sooner", flush=True)
            if top1 >= target:
                break


def _our_run(setting: Setting, seconds: float) -> tuple[float, float]:
    """The default's top-1, and the whole command's time: start-up and scoring count against us."""
    options = "--time", f"{max(seconds - 4, seconds / 2) * 1000:.0f}ms", "--device", "cpu", "--force"
    done = setting.chessmarro("train", setting.dataset, "-o", setting.folder / "run", *options)
    return done.json["val_top1"], done.seconds
