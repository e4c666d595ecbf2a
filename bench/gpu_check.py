"""Runs every path that uses a GPU, with the kit and PyTorch alone. The most important checks come first."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from . import gpu_kit, step
from .peers import on_device
from .program import ROOT, TORCH_LIBRARY, compare, run, serving

MAX_KIT_BYTES = 60e6
MAX_SECONDS = 600
TOLERANCE = 1e-4
GAMES = ROOT / "sample/test-games.pgn.zst"
MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"


def require(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(claim)
    print("ok  ", claim, flush=True)


@dataclass
class Bench:
    program: Path
    device: str
    #: Of each training run.
    seconds: float
    folder: Path

    @property
    def has_gpu(self) -> bool:
        return self.device != "cpu"

    @property
    def data(self) -> Path:
        return self.folder / "games.parquet"

    @property
    def on_device(self) -> tuple[str, ...]:
        """A rehearsal on the CPU runs the same code."""
        return "--device", self.device, "--backend", "libtorch"

    def __call__(self, *words: object) -> Any:
        return run(self.program, *words, "--json").json

    def train_briefly(self, run: str, config: str, steps: int, batch: int) -> Any:
        settings = "--set", f"batch_size={batch}", "--set", "validation_positions=8"
        options = "--config", config, "--steps", steps, *settings, *self.on_device
        return self("train", self.data, "-o", self.folder / run, *options)

    def first_planes(self) -> torch.Tensor:
        digits = self("encode", "startpos")["planes"]
        return torch.tensor([[float(digit) for digit in plane] for plane in digits]).view(1, 77, 8, 8)

    def time_step(self, config: str, batch: int, compile_modes: list[str]) -> float:
        flags = "--backend", "libtorch", "--set", f"batch_size={batch}"
        return step.measure(
            self.program, self.data, config, self.device, self.seconds / 10, flags, compile_modes
        )


def _summary(done: dict[str, Any]) -> str:
    return f"{done['positions_per_second']:,.0f} positions/s, top-1 {done['val_top1']:.1%}"


def doctor(bench: Bench) -> None:
    """It takes some training steps on each GPU."""
    survey = bench("doctor")
    require(
        survey["compiles_kernels"] == survey["cuda_build"],
        "NVRTC compiles our kernels in the wheel's process",
    )
    if bench.has_gpu:
        require(survey["gpus"] and not survey["problems"], "; ".join(survey["gpus"] + survey["problems"]))


def gradients(bench: Bench) -> None:
    """The trainers' own tests, with libtorch on the device: every gradient, in each precision, plain and captured."""
    settings = {
        "CHESSMARRO_TEST_DEVICE": bench.device,
        "CHESSMARRO_TORCH_LIBRARY": str(bench.program.with_name("chessmarro") / TORCH_LIBRARY),
        "LD_LIBRARY_PATH": str(Path(torch.__file__).with_name("lib")),
    }
    command = bench.program.with_name(gpu_kit.TESTS), "--test-threads", "4"
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, check=False)
    report = done.stdout + done.stderr if done.returncode else done.stdout.strip().splitlines()[-1]
    require(done.returncode == 0, f"the trainers' tests on {bench.device}: {report}")


def training(bench: Bench) -> None:
    """On a GPU its batches come from pinned memory. fp16 is what a T4 uses, so newer GPUs check it too."""
    folder = bench.folder / "run"
    for precision in ["auto"] + ["fp16"] * bench.has_gpu:
        options = "--time", f"{bench.seconds}s", "--set", f"precision={precision}", "--force", "--json"
        ran = run(bench.program, "train", bench.data, "-o", folder, *bench.on_device, *options)
        warnings = [line for line in ran.messages.splitlines() if "Warning:" in line or "slower" in line]
        require(not warnings, f"no warning of libtorch's, or of a slow step {warnings or ''}")
        done = ran.json
        require(done["skipped_steps"] <= 5 + done["steps"] / 100, f"{done['skipped_steps']} steps overflowed")
        require(
            done["val_top1"] > 0.15, f"trained on {done['device']} in {done['precision']}: {_summary(done)}"
        )
    error = bench("doctor", folder, "--device", bench.device)["max_error"]
    require(error < TOLERANCE, f"outputs on {bench.device} are within {error:.1e} of a plain CPU computation")


def same_steps(bench: Bench) -> None:
    """A network with attention takes the same steps on the device as in the native back end."""
    options = "--config", "starter", "--steps", 3, "--force"
    settings = [
        f"--set={setting}" for setting in ["batch_size=64", "validation_positions=200", "precision=fp32"]
    ]
    here, there = (
        bench("train", bench.data, "-o", bench.folder / "steps", *options, *settings, *where)["val_log_loss"]
        for where in [("--backend", "native"), bench.on_device]
    )
    require(
        abs(here - there) < 0.02, f"after three steps the log-loss is {there:.3f}, and natively {here:.3f}"
    )


def ending(bench: Bench) -> None:
    """A short run of large batches ends while its loader is still pinning the next ones."""
    size = 8_192 if bench.has_gpu else 64
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda number: bench.train_briefly(f"short-{number}", "tiny", 4, size), range(4))
        require(all(done["finished"] for done in runs), "four short runs at once end cleanly")


def finetuning(bench: Bench) -> None:
    """Frozen stages and norms, replay, and the match against the parent, whose batches have every size."""
    settings = [] if bench.has_gpu else ["--set", "validation_positions=40", "--set", "replay=0.1"]
    options = "--steps", 100 if bench.has_gpu else 5, *settings, *bench.on_device
    done = bench("finetune", "starter", GAMES, "-o", bench.folder / "tuned", *options)
    before, after = (done[when]["trained"]["top1"] for when in ["before", "after"])
    require(after > before - 0.03, f"a fine-tune takes top-1 from {before:.1%} to {after:.1%}")


def tournament(bench: Bench) -> None:
    """Two networks capture their graphs on threads of their own."""
    players = "starter,name=first", "starter,elo=1000,name=second"
    games, nodes = (16, 16) if bench.has_gpu else (2, 1)
    options = "--games", games, "--nodes", nodes, *bench.on_device
    done = bench("tournament", *players, "-o", bench.folder / "cup", *options)
    forfeits = sum(player["forfeits"] for player in done["standings"])
    require(done["games"] == games and not forfeits, f"a tournament of {games} games, {forfeits} forfeited")


def step_speed(bench: Bench) -> None:
    bench.time_step("medium" if bench.has_gpu else "tiny", 512, ["default", "reduce-overhead"])


def ranks(bench: Bench) -> None:
    """NCCL between two GPUs. With one it runs the same calls in a group of one, and on a CPU over Gloo."""
    count = min(2, torch.cuda.device_count()) if bench.has_gpu else 2
    meeting = "--master-addr", "127.0.0.1", "--master-port", 29_517
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", count, *meeting
    job = "train", bench.data, "-o", bench.folder / "ranks", "--time", f"{bench.seconds}s", "--json"
    where = "--device", bench.device.split(":")[0], "--backend", "libtorch"
    done = run(*torchrun, "-m", "chessmarro", *job, *where).json
    link = "NCCL" if bench.has_gpu else "Gloo"
    require(
        done["ranks"] == count and done["val_top1"] > 0.15,
        f"{link} with {count} of 2 ranks: {_summary(done)}",
    )
    if count > 1:
        require(done["rank_drift"] < TOLERANCE, f"the ranks' weights are within {done['rank_drift']:.1e}")
    else:
        print("note: there is one GPU, so nothing went from one to another", flush=True)


def fewer_bits(bench: Bench) -> None:
    """libtorch in 16 bits on the device, against the native back end."""
    job = "predict", "starter", GAMES, "--limit", 4_000 if bench.has_gpu else 100
    exact = bench(*job, "--device", "cpu")["predictions"]
    for precision, least in [("fp16", 0.98), ("bf16", 0.93)]:
        found = bench(*job, *bench.on_device, "--precision", precision)["predictions"]
        same = sum(a["move"] == b["move"] for a, b in zip(exact, found, strict=True)) / len(exact)
        require(same >= least, f"{precision} on {bench.device} keeps {same:.1%} of the moves")


def search(bench: Bench) -> None:
    done = bench("bench", "--search", "--nodes", 800 if bench.has_gpu else 50, *bench.on_device)
    tree = done["search"]
    share = tree["evaluations_per_second"] / done["raw_positions_per_second"]
    require(
        share > 0, f"search: {tree['nodes_per_second']:,.0f} nodes/s, and {share:.0%} of the back end's rate"
    )


def review(bench: Bench) -> None:
    game = bench.folder / "game.pgn"
    game.write_text("1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7# 1-0\n")
    done = bench("review", game, "--rollouts", 2, "--rollout-plies", 20, *bench.on_device)
    label = done["games"][0]["moves"][5]["label"]
    require(label == "blunder", f"review calls a move that allows mate a {label}")


def serve(bench: Bench) -> None:
    body = json.dumps({"fen": MATE_IN_ONE, "nodes": 50}).encode()
    with (
        serving(bench.program, "--model", "starter", *bench.on_device) as (facts, _),
        urllib.request.urlopen(f"{facts['url']}/api/v1/move", body, 60) as reply,
    ):
        move = json.load(reply)["move"]
    require(move == "a1a8", f"serve answers a mate in one with {move}")


def exports(bench: Bench) -> None:
    for name in ["network.onnx", "network.pt"]:
        error = bench("export", "starter", "-o", bench.folder / name)["max_error"]
        require(error < TOLERANCE, f"{name} is within {error:.1e} of the model")
    planes = bench.first_planes()
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        torch.set_float32_matmul_precision("highest")
        here, there = (
            torch.jit.load(bench.folder / "network.pt", where)(planes.to(where))
            for where in ["cpu", bench.device]
        )
    error = max((a - b.cpu()).abs().max().item() for a, b in zip(here, there, strict=True))
    require(error < TOLERANCE, f"torch.jit.load on {bench.device} is within {error:.1e} of the CPU")


def inference_speed(bench: Bench) -> None:
    precision, seconds = "fp16" if bench.has_gpu else "fp32", bench.seconds / 20
    script, onnx = bench.folder / "timed.pt", bench.folder / "timed.onnx"
    for file in [script, onnx]:
        bench("export", "starter", "-o", file, "--precision", precision)
    for size in [1, 256] if bench.has_gpu else [16]:
        timing = "--batch", size, "--time", f"{1000 * seconds:.0f}ms", "--precision", precision
        ours = bench("bench", *timing, *bench.on_device)["inference"][0]["positions_per_second"]
        planes = bench.first_planes().repeat(size, 1, 1, 1)
        peers = {
            "TorchScript": on_device.torch_script(script, planes, bench.device),
            "onnxruntime": on_device.onnx_runtime(onnx, planes, bench.device),
        }
        for name, peer in peers.items():
            if peer:
                rate = size * on_device.calls_per_second(peer, seconds)
                compare(f"starter, {precision}, batch {size}", ours, name, rate)
            else:
                print(f"note: there is no {name} for {bench.device} here", flush=True)


def larger_steps(bench: Bench) -> None:
    if not bench.has_gpu:
        print("note: the larger networks are timed only on a GPU", flush=True)
        return
    bench.time_step("starter", 2_048, ["default", "reduce-overhead"])
    rate = bench.time_step("large", 2_048, [])
    bench.train_briefly("large", "large", 1, 8)
    timing = "--batch", 1, "--time", "10ms", "--precision", "fp16", *bench.on_device
    multiply_adds = bench("bench", bench.folder / "large", *timing)["yardstick"]["multiply_adds"]
    # The backward pass has twice the forward one's products.
    ours, peak = 6 * multiply_adds * rate, on_device.peak_operations(bench.device)
    print(
        f"large does {ours / 1e12:.0f} TFLOP/s, {ours / peak:.0%} of a large matrix product's {peak / 1e12:.0f}",
        flush=True,
    )


CHECKS = [
    doctor, gradients, training, same_steps, step_speed, ranks, ending, fewer_bits,
    finetuning, tournament, search, review, serve, exports, inference_speed, larger_steps,
]  # fmt: skip


def count_failures(bench: Bench, names: list[str]) -> int:
    """A check that fails does not keep the others from running. With no names, all run."""
    start = time.perf_counter()
    bench("prepare", ROOT / "sample/games.pgn.zst", "-o", bench.data)

    def in_time(_: Bench) -> None:
        taken = time.perf_counter() - start
        require(taken < MAX_SECONDS, f"all in {taken:.0f} seconds")

    failures = 0
    for check in [*(check for check in CHECKS if not names or check.__name__ in names), in_time]:
        print(f"== {check.__name__}", flush=True)
        try:
            check(bench)
        except (SystemExit, RuntimeError, OSError, ValueError, AssertionError) as failure:
            print(f"FAIL {check.__name__}: {failure}", flush=True)
            failures += 1
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", help="the checks to run, by name [default: all]")
    parser.add_argument("--kit", type=Path, default=gpu_kit.KIT)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--seconds", type=int, default=10, help="of each training run")
    arguments = parser.parse_args()
    names = [check.__name__ for check in CHECKS]
    if not set(arguments.checks) <= set(names):
        raise SystemExit(f"the checks are {', '.join(names)}")
    if not arguments.kit.exists():
        raise SystemExit(f"this needs {arguments.kit}; run `make gpu-kit` where there is Rust, and copy it")
    size = arguments.kit.stat().st_size
    require(size < MAX_KIT_BYTES, f"the kit has {size / 1e6:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        program = gpu_kit.unpack(arguments.kit, Path(folder, "package"))
        failures = count_failures(
            Bench(program, arguments.device, arguments.seconds, Path(folder)), arguments.checks
        )
    if failures:
        raise SystemExit(f"checks that failed: {failures}")


if __name__ == "__main__":
    main()
