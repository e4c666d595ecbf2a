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
from .seeds import table_over_seeds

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
    usual = (
        setting.dataset,
        "--config",
        "tiny",
        "--time",
        f"{seconds}s",
        *settings("validation_positions=60000"),
    )
    table_over_seeds(setting, {name: [*usual, *settings(*changes)] for name, changes in TRIALS.items()})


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
