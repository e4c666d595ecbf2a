"""The original project's networks and its training recipe."""

import itertools
import time
from collections import OrderedDict
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset

from .positions import Positions

WIDTH = 256
BATCH = 32
ROWS_AT_A_TIME = 200_000


def conv3(inputs: int, outputs: int, bias: bool = False) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=bias)


class GatedBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bn1, self.conv1 = nn.BatchNorm2d(WIDTH), conv3(WIDTH, WIDTH)
        self.bn2, self.conv2 = nn.BatchNorm2d(WIDTH), conv3(WIDTH, WIDTH)
        gate = nn.Sequential(
            nn.Linear(WIDTH, 16, False), nn.ReLU(), nn.Linear(16, WIDTH, False), nn.Sigmoid()
        )
        self.se = nn.Sequential(OrderedDict(fc=gate))

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.conv2(F.mish(self.bn2(self.conv1(F.mish(self.bn1(x))))))
        gate: Tensor = self.se(y.mean((2, 3)))
        return x + y * gate[:, :, None, None]


class Heads(nn.Module):
    def __init__(self, value_channels: int) -> None:
        super().__init__()
        self.policy_conv, self.policy_bn = nn.Conv2d(WIDTH, 32, 1), nn.BatchNorm2d(32)
        self.policy_fc = nn.Linear(2048, 4096)
        self.value_conv, self.value_bn = nn.Conv2d(WIDTH, value_channels, 1), nn.BatchNorm2d(value_channels)
        self.value_fc1, self.value_fc2 = nn.Linear(64 * value_channels, 256), nn.Linear(256, 1)

    def heads(self, x: Tensor) -> tuple[Tensor, Tensor]:
        policy = self.policy_fc(self.policy_bn(self.policy_conv(x)).relu().flatten(1))
        value = self.value_fc1(self.value_bn(self.value_conv(x)).relu().flatten(1))
        return policy, self.value_fc2(value.relu()).tanh()


class Final(Heads):
    def __init__(self, blocks: int = 6) -> None:
        super().__init__(32)
        self.conv_input = conv3(77, WIDTH)
        self.res_tower = nn.Sequential(*(GatedBlock() for _ in range(blocks)))
        self.final_bn = nn.BatchNorm2d(WIDTH)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.heads(F.mish(self.final_bn(self.res_tower(self.conv_input(x)))))


class PlainBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = conv3(WIDTH, WIDTH), nn.BatchNorm2d(WIDTH)
        self.conv2, self.bn2 = conv3(WIDTH, WIDTH), nn.BatchNorm2d(WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())))


class Plain(Heads):
    def __init__(self) -> None:
        super().__init__(16)
        self.conv_input, self.bn_input = conv3(77, WIDTH), nn.BatchNorm2d(WIDTH)
        self.res_tower = nn.Sequential(*(PlainBlock() for _ in range(6)))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        return self.heads(self.res_tower(self.bn_input(self.conv_input(x)).relu()))


class Widening(nn.Module):
    def __init__(self, value_head: bool = True) -> None:
        super().__init__()
        self.conv1, self.bn1 = conv3(77, 128, bias=True), nn.BatchNorm2d(128)
        for k, width in [(2, 256), (3, 512), (4, 1024)]:
            self.add_module(f"conv{k}", conv3(width // 2, width, bias=True))
            self.add_module(f"bn{k}", nn.BatchNorm2d(width))
            self.add_module(f"res_conv{k}", nn.Conv2d(width // 2, width, 1))
        self.fc1, self.fc2, self.fcf = nn.Linear(65536, 1024), nn.Linear(1024, 1024), nn.Linear(1024, 4096)
        self.value_head = value_head
        if value_head:
            self.fc_value_1, self.fc_value_2 = nn.Linear(1024, 256), nn.Linear(256, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x = self.bn1(self.conv1(x)).relu()
        for k in [2, 3, 4]:
            conv, norm, shortcut = (self.get_submodule(f"{name}{k}") for name in ["conv", "bn", "res_conv"])
            x = norm(conv(x)).relu() + shortcut(x)
        x = x.flatten(1)
        for layer in [self.fc1, self.fc2]:
            x = F.dropout(layer(x).relu(), 0.4, self.training)
        value = self.fc_value_2(self.fc_value_1(x).relu()).tanh() if self.value_head else 0 * x[:, :1]
        return self.fcf(x), value


class Frame(Dataset[tuple[Tensor, int, float]]):
    """A pandas frame whose planes are computed beforehand."""

    def __init__(self, data: Positions, part: slice) -> None:
        boards = list(np.unpackbits(data.rows[part][..., None], -1, bitorder="little"))
        self.frame = pd.DataFrame({"board": boards, "best": data.best[part], "value": data.values[part]})

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, index: int) -> tuple[Tensor, int, float]:
        row = self.frame.iloc[index]
        return torch.from_numpy(row.board.astype(np.float32)), row.best, row.value


def steps(network: nn.Module, frame: Frame) -> Iterator[None]:
    """Takes one step of the recipe for each item, through its ten epochs."""
    optimizer = torch.optim.SGD(network.parameters(), lr=0.005, momentum=0.9)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, step_size=3, gamma=0.1)
    for _ in range(10):
        for boards, best, value in DataLoader(frame, BATCH, shuffle=True):
            policy, predicted = network(boards)
            optimizer.zero_grad()
            (F.cross_entropy(policy, best) + F.mse_loss(predicted[:, 0], value.float())).backward()
            optimizer.step()
            yield
        schedule.step()


def train(data: Positions, seconds: float) -> tuple[nn.Module, int]:
    """The network after so long, and the positions that it saw. Its own validation is left out."""
    network, seen, spent = Final(), 0, 0.0
    for first in itertools.cycle(range(0, len(data), ROWS_AT_A_TIME)):
        frame = Frame(data, slice(first, first + ROWS_AT_A_TIME * 4 // 5))
        start = time.perf_counter() - spent
        for _ in steps(network, frame):
            seen, spent = seen + BATCH, time.perf_counter() - start
            if spent > seconds:
                return network, seen
    raise ValueError("there is no data")
