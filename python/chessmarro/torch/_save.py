"""Writes a module as a MODEL."""

from __future__ import annotations

import copy
import os
import tempfile
from pathlib import Path

import torch
from torch import nn

from .. import _native
from .._model import Model
from .._positions import encode
from ._loss import legal_moves
from ._module import Network

CHECKED_POSITIONS = ["startpos", "r3k2r/1P6/8/3pP3/8/8/6p1/R3K2R b KQkq - 0 1"]
TOLERANCE = 1e-3


def save(module: nn.Module, path: str | os.PathLike[str], *, force: bool = False) -> Model:
    """Writes a `Network` as .safetensors, or your own module as .onnx, and returns the file as a model.

    Your own takes float planes, [n, 77, 8, 8]. It returns [n, 4096] logits, or those and [n, 1] values in -1…1.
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
            _export(copy.deepcopy(module).cpu().float().eval(), draft)
        draft.replace(path)
    return Model(path)


@torch.no_grad()
def _export(module: nn.Module, path: Path) -> None:
    planes = torch.from_numpy(encode(CHECKED_POSITIONS)).float()
    free_batch = ({0: torch.export.Dim.AUTO},)
    torch.onnx.export(
        module, (planes,), path, dynamo=True, dynamic_shapes=free_batch, external_data=False, verbose=False
    )
    found = Model(path).predict_all(CHECKED_POSITIONS)
    outputs = module(planes)
    policy = outputs if isinstance(outputs, torch.Tensor) else outputs[0]
    for logits, legal, prediction in zip(policy, legal_moves(planes), found, strict=True):
        shares = logits[legal].softmax(0).sort(descending=True).values
        if not torch.allclose(shares, torch.tensor([*prediction.policy.values()]), atol=TOLERANCE):
            raise _native.Error("the saved network answers otherwise than the module; does it use chance?")
