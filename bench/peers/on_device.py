"""Our exports in other runtimes on any device, from planes on the host to logits on the host, as ours go."""

import importlib.util
import time
from collections.abc import Callable
from pathlib import Path

import torch

Run = Callable[[], object]


def torch_script(file: Path, planes: torch.Tensor, device: str) -> Run:
    module = torch.jit.freeze(torch.jit.load(file, device).eval())

    @torch.inference_mode()
    def run() -> object:
        return [output.cpu() for output in module(planes.to(device))]

    return run


def onnx_runtime(file: Path, planes: torch.Tensor, device: str) -> Run | None:
    """None unless it is installed, with a provider for the device."""
    if not importlib.util.find_spec("onnxruntime"):
        return None
    import onnxruntime

    provider = "CPUExecutionProvider" if device == "cpu" else "CUDAExecutionProvider"
    if provider not in onnxruntime.get_available_providers():
        return None
    session = onnxruntime.InferenceSession(file, providers=[provider])
    # It falls back to the CPU when its CUDA libraries do not load.
    if provider not in session.get_providers():
        return None
    inputs = {"planes": planes.numpy()}
    return lambda: session.run(None, inputs)


def calls_per_second(run: Run, seconds: float) -> float:
    # TorchScript optimises a module during its first calls.
    for _ in range(3):
        run()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        run()
        calls += 1
    return calls / (time.perf_counter() - start)


def peak_operations(device: str) -> float:
    """The floating-point operations a second of a large matrix product in bf16, on a GPU."""
    side = 8_192
    matrix = torch.randn(side, side, dtype=torch.bfloat16, device=device)

    def run() -> None:
        for _ in range(10):
            torch.mm(matrix, matrix)
        torch.cuda.synchronize(device)

    return 10 * 2 * side**3 * calls_per_second(run, 0.3)
