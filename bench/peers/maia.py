"""A network in the style of Maia's: 6 gated blocks of 64 channels and a convolutional policy head."""

import time

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .positions import Positions, masked
from .tower import Block, normed

BATCH = 256
PEAK_RATE = 0.003
WARMUP = 0.02


class Maia(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tower = nn.Sequential(normed(77, 64, 3), nn.ReLU(True), *(Block(64, 8) for _ in range(6)))
        self.policy = nn.Sequential(
            normed(64, 64, 3), nn.ReLU(True), nn.Conv2d(64, 64, 3, padding=1), nn.Flatten()
        )
        flat = normed(64, 32, 1), nn.ReLU(True), nn.Flatten()
        self.value = nn.Sequential(*flat, nn.Linear(2048, 128), nn.ReLU(True), nn.Linear(128, 1), nn.Tanh())

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        x = self.tower(planes.contiguous(memory_format=torch.channels_last))
        return self.policy(x), self.value(x)


def train(data: Positions, seconds: float) -> tuple[nn.Module, int]:
    """Fits the schedule to the time, in the faster of fp32 and bf16. Returns the positions seen too."""
    torch.set_flush_denormal(True)
    reduced = _train(data, 3, True)[1] > _train(data, 3, False)[1]
    return _train(data, seconds, reduced)


def _train(data: Positions, seconds: float, reduced: bool) -> tuple[nn.Module, int]:
    network = Maia().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    start, seen = time.perf_counter(), 0
    while (spent := (time.perf_counter() - start) / seconds) < 1:
        optimizer.param_groups[0]["lr"] = PEAK_RATE * min(spent / WARMUP, (1 - spent) / (1 - WARMUP))
        first = seen % (len(data) // BATCH * BATCH)
        part = slice(first, first + BATCH)
        planes = data.planes(part)
        with torch.autocast("cpu", torch.bfloat16, enabled=reduced):
            policy, value = network(planes)
        loss = F.cross_entropy(masked(policy, planes), data.best[part])
        optimizer.zero_grad()
        (loss + 0.25 * F.mse_loss(value[:, 0].float(), data.values[part])).backward()
        optimizer.step()
        seen += BATCH
    return network, seen
