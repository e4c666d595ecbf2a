"""Chessmarro's networks and training step in PyTorch, from the features on."""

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


class Attention(nn.Module):
    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Conv2d(channels, 3 * channels, 1)
        self.pairs = nn.Parameter(torch.zeros(1, heads, 64, 64))
        self.out = normed(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        squares = self.project(x).permute(0, 2, 3, 1).reshape(len(x), 64, 3, self.heads, -1)
        queries, keys, values = squares.permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(queries, keys, values, self.pairs.to(queries.dtype))
        y: Tensor = self.out(mixed.transpose(1, 2).reshape(len(x), 8, 8, -1).permute(0, 3, 1, 2))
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
            if model["attention_heads"] and block % 3 == 0:
                self.blocks.append(Attention(channels, model["attention_heads"]))
            if model["board_channels"] and block % 3 == 0:
                self.blocks.append(WholeBoard(channels, model["board_channels"]))
        head = model["head_channels"]
        self.head = nn.Sequential(normed(channels, head, 1), nn.ReLU(True)) if head else nn.Identity()
        self.query = nn.Conv2d(head or channels, model["policy_channels"], 1)
        self.key = nn.Conv2d(head or channels, model["policy_channels"], 1)
        self.value = nn.Sequential(*dense(channels, 64), nn.Linear(64, 1))

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        x = self.blocks(self.stem(features).add_(self.squares).relu_())
        head = self.head(x)
        pairs = self.query(head).flatten(2).transpose(1, 2) @ self.key(head).flatten(2)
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


def network_of(model: dict[str, Any]) -> nn.Module:
    if model["family"] == "tower":
        return Tower(model)
    # It needs python-chess, which the GPU check does without.
    from .original import Final

    return Final(model["blocks"])


class Training:
    """The batches are random, and already expanded on the device."""

    def __init__(
        self, config: dict[str, Any], precision: str, device: torch.device, compile_mode: str | None
    ) -> None:
        torch.backends.cudnn.benchmark = True
        torch.set_float32_matmul_precision("high")
        torch.set_flush_denormal(True)
        model = config["model"]
        is_tower = model["family"] == "tower"
        self.network = network_of(model)
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.loss = torch.compile(self._loss, mode=compile_mode) if compile_mode else self._loss
        self.precision = precision
        self.device = device
        self.clip_norm = config["optimizer"]["clip_norm"]
        self.optimizers = optimizers_of(self.network, config["optimizer"])
        self.scaler = torch.GradScaler(device.type, enabled=precision == "fp16")
        self.size = int(config["train"]["batch_size"])
        planes = model["features"] if is_tower else 77
        with device:
            self.batch = (
                (torch.rand(self.size, 8, 8, planes) < 0.15).float().permute(0, 3, 1, 2),
                torch.randint(4096, (self.size, LEGAL_WIDTH)),
                torch.randint(LEGAL_WIDTH, (self.size,)),
                torch.rand(self.size, 1),
            )
        self.steps()

    def _loss(self, features: Tensor, legal: Tensor, played: Tensor, value: Tensor) -> Tensor:
        with torch.autocast(self.device.type, REDUCED.get(self.precision), enabled=self.precision in REDUCED):
            logits, predicted = self.network(features)
        return F.cross_entropy(logits.gather(1, legal).float(), played) + F.mse_loss(predicted.float(), value)

    def steps(self) -> int:
        """Returns how many it took. A GPU is waited for only after several."""
        count = 1 if self.device.type == "cpu" else 10
        for _ in range(count):
            self.network.zero_grad()
            torch.compiler.cudagraph_mark_step_begin()
            loss = self.loss(*self.batch)
            self.scaler.scale(loss).backward()
            for optimizer in self.optimizers:
                self.scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(self.network.parameters(), self.clip_norm, foreach=True)
            for optimizer in self.optimizers:
                self.scaler.step(optimizer)
            self.scaler.update()
        assert loss.isfinite().item()
        return count

    def speed(self, seconds: float) -> float:
        """Positions a second."""
        start = time.perf_counter()
        steps = 0
        while time.perf_counter() - start < seconds:
            steps += self.steps()
        return steps * self.size / (time.perf_counter() - start)


def optimizers_of(network: nn.Module, settings: dict[str, Any]) -> list[torch.optim.Optimizer]:
    rate = settings["learning_rate"] / 10
    decay = settings["weight_decay"]
    kernels: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for weight in network.parameters():
        is_hidden = weight.shape[2:] == (3, 3) and weight.shape[0] == weight.shape[1]
        (kernels if is_hidden and settings["kind"] == "muon" else others).append(weight)
    adamw = torch.optim.AdamW(others, rate, weight_decay=decay, fused=True)
    return [adamw, Muon(kernels, rate, decay)] if kernels else [adamw]
