"""What each input set is worth in equal wall-clock time, and Maia's speed against onnxruntime."""

import os
import statistics
from pathlib import Path

import onnx

import chessmarro

from .data import Setting
from .inference import ROUNDS, SECONDS, rate_of
from .peers import runtimes
from .program import compare, settings

SEEDS = range(3)
TRIALS = {
    "the position alone": [],
    "`moves`": ["inputs=moves"],
    "`castling`, `repetition` and `fifty_moves`": ["inputs=castling,repetition,fifty_moves"],
    "`clock` and `time_control`": ["inputs=clock,time_control"],
    "the mover's rating": ["rating=1500"],
    "that and `opponent`": ["rating=1500", "inputs=opponent"],
    "all": ["rating=1500", "inputs=all"],
}


def inputs(setting: Setting) -> None:
    seconds = os.environ.get("SECONDS_EACH", "40")
    run = (
        "-o",
        setting.folder / "run",
        "--force",
        "--config",
        "tiny",
        "--time",
        f"{seconds}s",
        "--device",
        "cpu",
    )
    runs: dict[str, list[dict[str, float]]] = {name: [] for name in TRIALS}
    # A seed at a time, so that a slow spell of the machine falls on all trials alike.
    for seed in SEEDS:
        for name, changes in TRIALS.items():
            options = settings(*changes, f"seed={seed}", "validation_positions=60000")
            runs[name].append(setting.chessmarro("train", setting.dataset, *run, *options).json)
    for name, own in runs.items():
        rate, top1, loss = (
            [done[key] for done in own] for key in ["positions_per_second", "val_top1", "val_log_loss"]
        )
        mean, spread = statistics.mean, statistics.stdev
        scores = f"{mean(top1):.1%} ± {100 * spread(top1):.1f} | {mean(loss):.3f} ± {spread(loss):.3f}"
        print(f"| {name} | {mean(rate):,.0f} | {scores} |")


def maia(setting: Setting) -> None:
    network = Path(os.environ.get("CHESSMARRO_DATA", "data"), "networks/maia-1500.pb.gz")
    whole, bare = setting.folder / "maia.onnx", setting.folder / "maia-bare.onnx"
    setting.chessmarro("export", network, "-o", whole, "--context", "--force")
    # The peer gets the network alone, as Lc0's own export has it: no planes to build, and no moves to reorder.
    graph = onnx.load(whole).graph
    logits = [node for node in graph.node if node.op_type == "Conv"][-1].output[0]
    onnx.save(onnx.shape_inference.infer_shapes(onnx.load(whole)), whole)
    onnx.utils.extract_model(whole, bare, ["lc0"], [logits, "value"])
    for size in [1, 256]:
        batch = next(chessmarro.Batches(setting.dataset, size).with_inputs(["lc0"]))
        peer = runtimes.onnx_runtime(bare, batch.inputs["lc0"].astype("float32"), setting.threads)
        peer()
        ours, theirs = [], []
        for _ in range(2 * ROUNDS + 1):
            options = (
                "--batch",
                size,
                "--time",
                f"{2000 * SECONDS:.0f}ms",
                "--precision",
                "fp32",
                "--device",
                "cpu",
            )
            ours.append(
                setting.chessmarro("bench", network, *options).json["inference"][0]["positions_per_second"]
            )
            theirs.append(rate_of(peer))
        compare(f"Maia, batch {size}", statistics.median(ours), "onnxruntime", statistics.median(theirs))
