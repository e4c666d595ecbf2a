"""Writes a module as a MODEL."""

from __future__ import annotations

import copy
import logging
import os
import tempfile
import warnings
from pathlib import Path

import torch
from torch import nn

from .. import _native
from .._model import Model
from .._positions import encode
from ._inputs import as_tensors, further_inputs, policy_and_value
from ._loss import legal_moves
from ._module import Network

#: With no castling rights or clocks, every input set is empty in them.
CHECKED_POSITIONS = [
    "r1bq1rk1/pppp1ppp/2n2n2/2b1p3/2B1P3/2N2N2/PPPP1PPP/R1BQ1RK1 w - - 0 7",
    "r3k2r/1P6/8/3pP3/8/8/6p1/R3K2R b - - 0 1",
]
TOLERANCE = 1e-3


def save(module: nn.Module, path: str | os.PathLike[str], *, force: bool = False) -> Model:
    """Writes a `Network` as .safetensors, or your own module as .onnx, and returns the file as a model.

    Your own takes float planes, [n, 77, 8, 8], and then any of `elo` and the input sets, by those names.
    It returns [n, 4096] logits, or those and [n, 1] values in -1…1.
    The file appears only once it has given the module's own answers.
    """
    path = Path(path)
    ending = ".safetensors" if isinstance(module, Network) else ".onnx"
    if path.suffix.lower() != ending:
        raise _native.Error(f"{path}: this module is saved as {ending}, so end the name with that")
    if path.exists() and not force:
        raise _native.Error(f"{path} exists; give force=True to replace it")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        if isinstance(module, Network):
            draft.write_bytes(module.to_bytes())
        else:
            export(module, draft)
        draft.replace(path)
    return Model(path)


@torch.no_grad()
def export(module: nn.Module, path: Path) -> None:
    """Writes your own module as ONNX, and checks the file's answers."""
    module = copy.deepcopy(module).cpu().float().eval()
    planes = torch.from_numpy(encode(CHECKED_POSITIONS)).float()
    names = further_inputs(module)
    inputs = as_tensors(_native.inputs_of_nothing_known(names, len(planes)))
    policy, _ = policy_and_value(module(planes, **inputs), len(planes))
    # PyTorch warns of each of torchvision's operators, and of its own use of what it has deprecated.
    logging.getLogger("torch.onnx._internal.exporter._registration").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)
        torch.onnx.export(
            module,
            (planes,),
            path,
            kwargs=inputs,
            input_names=["planes", *names],
            dynamic_shapes=({0: torch.export.Dim.AUTO},) * (1 + len(names)),
            dynamo=True,
            external_data=False,
            verbose=False,
        )
    found = Model(path).predict_all(CHECKED_POSITIONS)
    for logits, legal, prediction in zip(policy, legal_moves(planes), found, strict=True):
        shares = logits[legal].softmax(0).sort(descending=True).values
        if not torch.allclose(shares, torch.tensor([*prediction.policy.values()]), atol=TOLERANCE):
            raise _native.Error("the saved network answers otherwise than the module; does it use chance?")
