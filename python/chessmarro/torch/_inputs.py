"""What someone's own module is given, and what it must give back."""

from __future__ import annotations

import inspect
from typing import Any

import torch
from torch import Tensor, nn

from .. import _native


def further_inputs(module: nn.Module) -> list[str]:
    """The names of `forward`'s parameters after the planes. One with a default is left to it."""
    parameters = [*inspect.signature(module.forward).parameters.values()][1:]
    plain = [known for known in parameters if known.kind not in (known.VAR_POSITIONAL, known.VAR_KEYWORD)]
    return [known.name for known in plain if known.default is known.empty]


def as_tensors(inputs: dict[str, Any], device: torch.device | str = "cpu") -> dict[str, Tensor]:
    """As floats. Only a rating can be NaN, and the module then gets the one that its saved file will."""
    tensors = {name: torch.as_tensor(array).to(device).float() for name, array in inputs.items()}
    return {name: tensor.nan_to_num(_native.ASSUMED_RATING) for name, tensor in tensors.items()}


def policy_and_value(outputs: Any, count: int) -> tuple[Tensor, Tensor | None]:
    """From its outputs for so many positions."""
    policy, value = (outputs, None) if isinstance(outputs, Tensor) else outputs
    if policy.shape != (count, 4096) or (value is not None and value.numel() != count):
        found = " and ".join(str([*tensor.shape]) for tensor in (policy, value) if tensor is not None)
        raise _native.Error(
            f"the module gives {found}; it must give [n, 4096] logits, and may add [n, 1] values"
        )
    return policy, value
