"""The native back end against general runtimes, and the time from start to exit."""

import logging
import statistics
import time
from pathlib import Path

import chess
import numpy as np
import pyarrow.parquet as pq

from .data import Setting
from .peers import runtimes
from .peers.encoding import planes
from .program import ROOT, run

BATCH_SIZES = [1, 256]
PRECISIONS = ["fp32", "int16", "int8"]
ROUNDS = 3
SECONDS = 0.5
STARTS = 40


def inference(setting: Setting) -> None:
    logging.disable(logging.WARNING)
    original = setting.folder / "chessmarro-6"
    briefly = "--steps", 30, "--set", "batch_size=16", "--set", "validation_positions=16"
    setting.chessmarro("train", setting.dataset, "-o", original, "--config", "chessmarro-6", *briefly)
    fens = pq.ParquetFile(setting.dataset).read_row_group(0, ["fen"])["fen"].to_pylist()[::101][:256]
    positions = np.stack([planes(chess.Board(fen)) for fen in fens]).astype(np.float32)
    for model in [Path("starter"), original]:
        files = {name: setting.folder / name for name in ["fp32.onnx", "fp32.pt", "int8.onnx", "own.onnx"]}
        for name in ["fp32.onnx", "fp32.pt", "int8.onnx"]:
            setting.chessmarro("export", model, "-o", files[name], "--precision", name[:4], "--force")
        runtimes.quantize(files["fp32.onnx"], files["own.onnx"], positions[:8])
        for size in BATCH_SIZES:
            _compare(setting, model, files, positions[:size])


def _compare(setting: Setting, model: Path, files: dict[str, Path], batch: runtimes.Planes) -> None:
    threads, hints = setting.threads, ["LATENCY"] + ["THROUGHPUT"] * (len(batch) > 1)
    peers = {
        "onnxruntime": runtimes.onnx_runtime(files["fp32.onnx"], batch, threads),
        **{
            f"OpenVINO ({hint.lower()})": runtimes.open_vino(files["fp32.onnx"], batch, threads, hint)
            for hint in hints
        },
        "TorchScript": runtimes.torch_script(files["fp32.pt"], batch),
        "onnxruntime int8 (our export)": runtimes.onnx_runtime(files["int8.onnx"], batch, threads),
        "onnxruntime int8 (its own)": runtimes.onnx_runtime(files["own.onnx"], batch, threads),
    }
    rates: dict[str, list[float]] = {name: [] for name in [*PRECISIONS, *peers]}
    for peer in [*peers.values()] * 2:
        peer()
    for _ in range(ROUNDS):
        for precision in PRECISIONS:
            options = "--batch", len(batch), "--time", f"{2000 * SECONDS:.0f}ms", "--precision", precision
            ours = setting.chessmarro("bench", model, "--device", "cpu", *options).json
            rates[precision].append(ours["inference"][0]["positions_per_second"])
        for name, peer in peers.items():
            rates[name].append(rate_of(peer))
    rate = {name: statistics.median(rounds) for name, rounds in rates.items()}
    floats, whole = (max(rate[name] for name in peers if ("int8" in name) == kind) for kind in [False, True])
    print(f"{model.name}, batch {len(batch)}, {ours['kernel']}, in positions/s:")
    print("  " + "; ".join(f"{name} {speed:,.0f}" for name, speed in rate.items()))
    for precision in PRECISIONS:
        ratios = [rate[precision] / peer for peer in [rate["onnxruntime"], floats, whole]]
        print(
            f"  {precision}:",
            "{:.2f} times onnxruntime, {:.2f} the fastest fp32, {:.2f} the fastest int8".format(*ratios),
        )
    print(f"  int8 keeps the move in {ours['rounding']['same_best_move']:.1%}", flush=True)


def rate_of(peer: runtimes.Run) -> float:
    start, done = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        done += peer()
    return done / (time.perf_counter() - start)


def startup(_: Setting) -> None:
    run("make", "-C", ROOT, "dist-lite")
    program = ROOT / "dist/chessmarro-lite"
    seconds = [run(program, "predict", "starter", chess.STARTING_FEN).seconds for _ in range(STARTS)]
    size = program.stat().st_size / 1e6
    print(
        f"predict without libtorch: {1000 * statistics.median(seconds):.1f} ms; the binary has {size:.1f} MB"
    )
