"""The loss over the legal moves."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .._batches import Batch, BatchInContext

FIRST_MOVE_PLANE = 13


def legal_moves(planes: Any) -> Tensor:
    """[n, 4096], true for each legal move."""
    return torch.as_tensor(planes)[:, FIRST_MOVE_PLANE:].flatten(1).bool()


def loss(
    outputs: Tensor | tuple[Tensor, Tensor], batch: Batch | BatchInContext, value_weight: float = 0.25
) -> Tensor:
    """Cross-entropy among the legal moves, plus the value's squared error if `outputs` has a value.

    Positions with no move, or no value, are left out of that part.
    """
    policy, value = (outputs, None) if isinstance(outputs, Tensor) else outputs
    moves = torch.as_tensor(batch.move, device=policy.device)
    is_illegal = ~legal_moves(batch.planes).to(policy.device)
    logits = policy.float().masked_fill(is_illegal, torch.finfo(torch.float32).min / 2)
    if moves.is_floating_point():
        has_move = moves.any(1)
        total = -(moves * logits.log_softmax(1)).sum()
    else:
        has_move = moves >= 0
        total = F.cross_entropy(logits[has_move], moves[has_move], reduction="sum")
    total = total / has_move.sum().clamp(min=1)
    if value is None:
        return total
    targets = torch.as_tensor(batch.value, device=policy.device)
    has_value = ~targets.isnan()
    errors = F.mse_loss(value.float().flatten()[has_value], targets[has_value], reduction="sum")
    return total + value_weight * errors / has_value.sum().clamp(min=1)
