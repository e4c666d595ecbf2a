"""Trains, compares devices, exports and times the step with the binary, the wheel and PyTorch alone."""

import argparse
import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import torch

from . import step
from .program import ROOT, WITH_LIBTORCH, run

MAX_PROGRAM_BYTES = 60e6
MAX_SECONDS = 600
TOLERANCE = 1e-4


def require(holds: bool, claim: str) -> None:
    print("ok  " if holds else "FAIL", claim, flush=True)
    if not holds:
        raise SystemExit(1)


def check_inference(program: Path, device: str) -> None:
    """libtorch in 16 bits on the device, against the native back end."""
    games = (
        "starter",
        ROOT / "sample/test-games.pgn.zst",
        "--limit",
        4_000 if device != "cpu" else 100,
        "--json",
    )
    exact = run(program, "predict", *games, "--device", "cpu").json["predictions"]
    for precision, least in [("fp16", 0.98), ("bf16", 0.93)]:
        found = run(program, "predict", *games, "--device", device, "--precision", precision).json[
            "predictions"
        ]
        same = sum(a["move"] == b["move"] for a, b in zip(exact, found, strict=True)) / len(exact)
        require(same >= least, f"{precision} on {device} keeps {same:.1%} of the moves")
    if device != "cpu":
        print(run(program, "bench", "--device", device).output, flush=True)


def check_ranks(wheel: Path, device: str, seconds: float, data: Path) -> None:
    """NCCL between two GPUs. With one it runs the same calls in a group of one, and on a CPU over Gloo."""
    ranks, folder = 2 if device == "cpu" else min(2, torch.cuda.device_count()), data.parent
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "package")
    meeting = "--master-addr", "127.0.0.1", "--master-port", 29_517
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", ranks, *meeting
    job = (
        "train",
        data,
        "-o",
        folder / "ranks",
        "--time",
        f"{seconds}s",
        "--device",
        device.split(":")[0],
        "--json",
    )
    done = run(*torchrun, "-m", "chessmarro", *job, PYTHONPATH=str(folder / "package")).json
    link = "Gloo" if device == "cpu" else "NCCL"
    summary = f"{done['positions_per_second']:,.0f} positions/s, top-1 {done['val_top1']:.1%}"
    require(done["ranks"] == ranks and done["val_top1"] > 0.15, f"{link} with {ranks} of 2 ranks: {summary}")
    if ranks > 1:
        require(done["rank_drift"] < TOLERANCE, f"the ranks' weights are within {done['rank_drift']:.1e}")
    else:
        print("note: there is one GPU, so nothing went from one to another", flush=True)


def check(program: Path, wheel: Path, device: str, seconds: float, folder: Path) -> None:
    start, data = time.perf_counter(), folder / "games.parquet"
    survey = run(program, "doctor", "--json").json
    if device.startswith("cuda"):
        require(survey["cuda_devices"] > 0, f"a usable GPU: {'; '.join(survey['gpus'] + survey['problems'])}")
    run(program, "prepare", ROOT / "sample/games.pgn.zst", "-o", data)

    # fp16 is what a T4 uses, so it is checked on newer GPUs too.
    for precision in ["auto"] + ["fp16"] * (device != "cpu"):
        options = [
            "--time",
            f"{seconds}s",
            "--device",
            device,
            "--set",
            f"precision={precision}",
            "--force",
            "--json",
        ]
        ran = run(program, "train", data, "-o", folder / "run", *options)
        require("Warning:" not in ran.messages, "libtorch printed no warning")
        done = ran.json
        summary = f"{done['positions_per_second']:,.0f} positions/s, top-1 {done['val_top1']:.1%}"
        require(done["val_top1"] > 0.15, f"trained on {done['device']} in {done['precision']}: {summary}")

    error = run(program, "doctor", folder / "run", "--device", device, "--json").json["max_error"]
    require(error < TOLERANCE, f"outputs on {device} are within {error:.1e} of a plain CPU computation")
    for name in ["network.onnx", "network.pt"]:
        error = run(program, "export", folder / "run", "-o", folder / name, "--json").json["max_error"]
        require(error < TOLERANCE, f"{name} is within {error:.1e} of the model")
    digits = run(program, "encode", "startpos", "--json").json["planes"]
    planes = torch.tensor([[float(digit) for digit in plane] for plane in digits]).view(1, 77, 8, 8)
    torch.backends.cudnn.allow_tf32 = False
    here, there = (
        torch.jit.load(folder / "network.pt", where)(planes.to(where)) for where in ["cpu", device]
    )
    error = max((a - b.cpu()).abs().max().item() for a, b in zip(here, there, strict=True))
    require(error < TOLERANCE, f"torch.jit.load on {device} is within {error:.1e} of the CPU")
    torch.backends.cudnn.allow_tf32 = True

    check_inference(program, device)
    check_ranks(wheel, device, seconds, data)
    for config in ["tiny"] if device == "cpu" else ["medium", "large"]:
        step.measure(program, data, config, device, seconds / 10)
    taken = time.perf_counter() - start
    require(taken < MAX_SECONDS, f"all in {taken:.0f} seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "dist/chessmarro")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--seconds", type=int, default=30, help="of each training run")
    arguments = parser.parse_args()
    wheel = max(ROOT.glob("dist/chessmarro-*.whl"), default=None)
    programs = [arguments.program, arguments.program.with_name(WITH_LIBTORCH)]
    if not wheel or not all(program.exists() for program in programs):
        raise SystemExit(
            f"this needs {programs[0]}, {programs[1]} and the wheel in dist/;"
            " run `make dist wheel` where there is Rust, and copy them"
        )
    for program in programs:
        size = program.stat().st_size
        require(size < MAX_PROGRAM_BYTES, f"{program.name} has {size / 1e6:.0f} MB")
    # The binary looks for libtorch where it was built; here it is wherever this Python has it.
    libraries = [str(Path(torch.__file__).parent / "lib"), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, libraries))
    with tempfile.TemporaryDirectory() as folder:
        check(arguments.program, wheel, arguments.device, arguments.seconds, Path(folder))


if __name__ == "__main__":
    main()
