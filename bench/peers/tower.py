"""Chessmarro's network and training step in eager PyTorch, from the features on."""

import time
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LEGAL_WIDTH = 64
REDUCED = {"bf16": torch.bfloat16, "fp16": torch.float16}


def normed(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class Block(nn.Module):
    def __init__(self, channels: int, gate: int) -> None:
        super().__init__()
        self.first, self.second = normed(channels, channels, 3), normed(channels, channels, 3)
        self.gate = (
            nn.Sequential(nn.Linear(channels, gate), nn.ReLU(), nn.Linear(gate, channels)) if gate else None
        )

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.second(self.first(x).relu_())
        if self.gate is not None:
            y = y * self.gate(y.mean((2, 3))).sigmoid()[:, :, None, None]
        return y.add_(x).relu_()


def dense(channels: int, width: int) -> list[nn.Module]:
    return [nn.Conv2d(channels, 8, 1), nn.ReLU(True), nn.Flatten(), nn.Linear(512, width), nn.ReLU(True)]


class WholeBoard(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        spread = nn.Linear(width, 512), nn.Unflatten(1, (8, 8, 8)), nn.Conv2d(8, channels, 1)
        self.branch = nn.Sequential(*dense(channels, width), *spread)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.branch(x)
        return y.add_(x).relu_()


class Tower(nn.Module):
    """It has the parts that the presets use."""

    def __init__(self, model: dict[str, Any]) -> None:
        super().__init__()
        features, hidden, channels = model["features"], model["stem_channels"], model["channels"]
        mixer = [normed(features, hidden, 1), nn.ReLU(True)] if hidden else []
        self.stem = nn.Sequential(*mixer, normed(hidden or features, channels, 1))
        self.squares = nn.Parameter(torch.zeros(1, channels, 8, 8))
        self.blocks = nn.Sequential()
        for block in range(model["blocks"]):
            self.blocks.append(Block(channels, model["gate_channels"]))
            if model["board_channels"] and block % 3 == 0:
                self.blocks.append(WholeBoard(channels, model["board_channels"]))
        self.query, self.key = (nn.Conv2d(channels, model["policy_channels"], 1) for _ in range(2))
        self.value = nn.Sequential(*dense(channels, 64), nn.Linear(64, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        x = self.blocks(self.stem(features).add_(self.squares).relu_())
        pairs = self.query(x).flatten(2).transpose(1, 2) @ self.key(x).flatten(2)
        return pairs.flatten(1), self.value(x).tanh()


class Muon(torch.optim.Optimizer):
    """PyTorch's own Muon takes no convolution kernels. This one stacks them, as ours does."""

    def __init__(self, kernels: list[nn.Parameter], rate: float, decay: float) -> None:
        super().__init__(kernels, {"lr": rate})
        self.kernels: list[Tensor] = list(kernels)
        self.rate, self.decay = rate, decay
        self.momentum = torch.zeros_like(torch.stack([kernel.flatten(1) for kernel in kernels]))

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        stored = torch.stack([k.grad.permute(0, 2, 3, 1) for k in self.kernels if k.grad is not None])
        x = stored.flatten(2).lerp(self.momentum.lerp_(stored.flatten(2), 0.05), 0.95)
        x = x / x.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
        for _ in range(5):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
        updates = x.view_as(stored).permute(0, 1, 4, 2, 3).unbind()
        torch._foreach_mul_(self.kernels, 1 - self.rate * self.decay)
        torch._foreach_add_(self.kernels, updates, alpha=-0.2 * self.rate * x.shape[2] ** 0.5)


def step_speed(config: dict[str, Any], precision: str, device: torch.device, seconds: float) -> float:
    """Positions a second. The batches are random, and already expanded on the device."""
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    torch.set_flush_denormal(True)
    settings, size = config["optimizer"], config["train"]["batch_size"]
    rate, decay = settings["learning_rate"] / 10, settings["weight_decay"]
    network = Tower(config["model"]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    kernels = [
        weight for weight in network.parameters() if weight.shape[2:] == (3, 3) and settings["kind"] == "muon"
    ]
    others = [weight for weight in network.parameters() if all(weight is not kernel for kernel in kernels)]
    optimizers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(others, rate, weight_decay=decay, fused=True)
    ]
    optimizers += [Muon(kernels, rate, decay)] if kernels else []
    scaler = torch.GradScaler(device.type, enabled=precision == "fp16")
    with device:
        batches = [
            (
                (torch.rand(size, 8, 8, config["model"]["features"]) < 0.15).float().permute(0, 3, 1, 2),
                torch.randint(4096, (size, LEGAL_WIDTH)),
                torch.randint(LEGAL_WIDTH, (size,)),
                torch.rand(size, 1),
            )
            for _ in range(10)
        ]

    def ten_steps() -> None:
        for features, legal, played, value in batches:
            with torch.autocast(device.type, REDUCED.get(precision), enabled=precision in REDUCED):
                pairs, predicted = network(features)
            loss = F.cross_entropy(pairs.gather(1, legal).float(), played) + F.mse_loss(
                predicted.float(), value
            )
            network.zero_grad()
            scaler.scale(loss).backward()
            for optimizer in optimizers:
                scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(network.parameters(), settings["clip_norm"], foreach=True)
            for optimizer in optimizers:
                scaler.step(optimizer)
            scaler.update()
        assert loss.isfinite().item()

    ten_steps()
    start, steps = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        ten_steps()
        steps += 10
    return steps * int(size) / (time.perf_counter() - start)
