"""One of our networks as a module, which runs the model's own list of operations."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .. import _native
from .._model import Model

FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "Linear": F.linear,
    "Relu": torch.relu,
    "Sigmoid": torch.sigmoid,
    "Tanh": torch.tanh,
    "Mish": F.mish,
    "Softplus": F.softplus,
    "Softmax": partial(torch.softmax, dim=-1),
    "Saturate": partial(torch.clamp, min=0, max=1),
    "Add": torch.add,
    "Sub": torch.sub,
    "Mul": torch.mul,
    "MatMul": torch.bmm,
    "Transpose": partial(torch.transpose, dim0=1, dim1=2),
    "Concat": lambda *parts: torch.cat(parts, 1),
    "BoardMean": partial(torch.mean, dim=(2, 3)),
}


class Network(nn.Module):
    """Any MODEL but an ONNX file that was built elsewhere. Its parameters have the names in the model's file.

    It starts in evaluation mode, where it gives the model's answers; call `train()` before training it.
    """

    def __init__(self, model: Model | str | os.PathLike[str] = "starter") -> None:
        super().__init__()
        self._model = model if isinstance(model, Model) else Model(model)
        #: The names of the further inputs that `forward` takes.
        self.inputs = self._model.inputs
        operations, self._policy, self._value, self._sets = self._model._network.graph()
        self._operations = [
            (kind, inputs, self._keep(kind, f"constant_{node}", detail))
            for node, (kind, inputs, detail) in enumerate(operations)
        ]
        self.eval()

    def _keep(self, kind: str, spare_name: str, detail: Any) -> Any:
        """Registers an operation's tensor, so that `to` moves it, and returns its name."""
        if kind in ("Constant", "Gather"):
            self.register_buffer(spare_name, torch.from_numpy(detail), persistent=False)
            return spare_name
        if kind not in ("Weight", "Statistic"):
            return detail
        name, values = detail
        *parents, last = name.split(".")
        owner: nn.Module = self
        for part in parents:
            if not hasattr(owner, part):
                owner.add_module(part, nn.Module())
            owner = owner.get_submodule(part)
        if kind == "Weight":
            owner.register_parameter(last, nn.Parameter(torch.from_numpy(values)))
        else:
            owner.register_buffer(last, torch.from_numpy(values))
        return name

    def forward(self, planes: Any, **inputs: Any) -> tuple[Tensor, Tensor]:
        """The [n, 4096] logits and the [n, 1] values. Arrays will do, and an input left out is unknown."""
        if unknown := set(inputs) - set(self.inputs):
            raise _native.Error(
                f"this network has no input {unknown.pop()}; it has {['planes', *self.inputs]}"
            )
        like = next(self.parameters())
        given = {
            name: torch.as_tensor(tensor).to(like) for name, tensor in (inputs | {"planes": planes}).items()
        }
        values: list[Tensor] = []
        for node, (kind, reads, detail) in enumerate(self._operations):
            if self._sets.get(node) in given:
                values.append(given[self._sets[node]])
            else:
                values.append(self._apply_operation(kind, [values[read] for read in reads], detail, given))
        return values[self._policy], values[self._value]

    def _apply_operation(self, kind: str, inputs: list[Tensor], detail: Any, given: dict[str, Tensor]) -> Any:
        match kind:
            case "Planes":
                return given["planes"]
            case "Rating":
                unknown = given["planes"].new_full((1, 1), torch.nan)
                return given.get("elo", unknown).reshape(-1, 1).nan_to_num(detail)
            case "Weight" | "Statistic" | "Constant":
                return attrgetter(detail)(self)
            case "Conv":
                bias = inputs[2] if len(inputs) > 2 else None
                return F.conv2d(inputs[0], inputs[1], bias, padding="same", groups=detail)
            case "BatchNorm":
                x, scale, shift, mean, variance = inputs
                return F.batch_norm(x, mean, variance, scale, shift, self.training)
            case "Reshape":
                return inputs[0].reshape(-1, *detail)
            case "Gather":
                return inputs[0].index_select(1, getattr(self, detail))
            case _:
                return FUNCTIONS[kind](*inputs)

    def to_bytes(self) -> bytes:
        """The content of a model file with its present weights."""
        weights = {name: tensor.detach().float().cpu().numpy() for name, tensor in self.state_dict().items()}
        return self._model._network.file_with(weights)
