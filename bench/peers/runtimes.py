"""General runtimes on our exports, each set up as its own docs advise for speed."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import openvino
import torch
from numpy.typing import NDArray
from onnxruntime import quantization

Planes = NDArray[np.float32]
# It evaluates the batch that it was made for, perhaps several times, and returns the positions done.
Run = Callable[[], int]


def onnx_runtime(file: Path, batch: Planes, threads: int) -> Run:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.add_free_dimension_override_by_name("batch", len(batch))
    # Its threads spin during a run, but not on into another runtime's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options)
    inputs = {session.get_inputs()[0].name: batch}
    return lambda: len(session.run(None, inputs)[0])


def open_vino(file: Path, batch: Planes, threads: int, hint: str) -> Run:
    """`hint` is LATENCY for one request at a time, or THROUGHPUT for a request on each stream."""
    core = openvino.Core()
    model = core.read_model(file)
    model.reshape(list(batch.shape))
    settings = {"PERFORMANCE_HINT": hint, "INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = core.compile_model(model, "CPU", settings | {"ENABLE_HYPER_THREADING": True})
    if hint == "LATENCY":
        request = compiled.create_infer_request()
        return lambda: len(request.infer([batch], share_inputs=True, share_outputs=True)[0])
    queue = openvino.AsyncInferQueue(compiled)

    def run() -> int:
        for _ in range(len(queue)):
            queue.start_async([batch], share_inputs=True)
        queue.wait_all()
        return len(queue) * len(batch)

    return run


def torch_script(file: Path, batch: Planes) -> Run:
    module, planes = torch.jit.freeze(torch.jit.load(file).eval()), torch.from_numpy(batch)
    module = torch.jit.optimize_for_inference(module)

    @torch.inference_mode()
    def run() -> int:
        return len(module(planes)[0])

    return run


def quantize(source: Path, target: Path, positions: Planes) -> None:
    """onnxruntime's own static quantisation. Only its speed is looked at."""

    class Reader:
        def __init__(self) -> None:
            self.batches: Iterator[dict[str, Planes]] = iter([{"planes": positions}])

        def get_next(self) -> dict[str, Planes] | None:
            return next(self.batches, None)

    types = quantization.QuantType
    quantization.quantize_static(
        source, target, Reader(), activation_type=types.QUInt8, weight_type=types.QInt8
    )
