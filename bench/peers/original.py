"""The original project's final network and its training recipe."""

import time
from collections import OrderedDict
from collections.abc import Iterator

import chess
import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset

from .encoding import planes, policy_index

WIDTH = 256
BATCH = 32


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


def as_white(fen: str, uci: str) -> tuple[chess.Board, chess.Move]:
    board, move = chess.Board(fen), chess.Move.from_uci(uci)
    if board.turn == chess.WHITE:
        return board, move
    return board.mirror(), chess.Move(
        chess.square_mirror(move.from_square), chess.square_mirror(move.to_square)
    )


class Frame(Dataset[tuple[Tensor, int, float]]):
    """A pandas frame whose planes are computed beforehand."""

    def __init__(self, rows: pd.DataFrame) -> None:
        turned = [as_white(fen, uci) for fen, uci in zip(rows.fen, rows.move, strict=True)]
        boards, best = [planes(board) for board, _ in turned], [policy_index(move) for _, move in turned]
        self.frame = pd.DataFrame({"board": boards, "best": best, "value": rows.value.fillna(0).to_numpy()})

    def __len__(self) -> int:
        return len(self.frame)

    def __getitem__(self, index: int) -> tuple[Tensor, int, float]:
        row = self.frame.iloc[index]
        return torch.from_numpy(row.board.astype(np.float32)), row.best, row.value


def steps(network: nn.Module, data: Dataset[tuple[Tensor, int, float]]) -> Iterator[None]:
    """Takes one step of the recipe for each item, through its ten epochs."""
    optimizer = torch.optim.SGD(network.parameters(), lr=0.005, momentum=0.9)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, step_size=3, gamma=0.1)
    for _ in range(10):
        for boards, best, value in DataLoader(data, BATCH, shuffle=True):
            policy, predicted = network(boards)
            optimizer.zero_grad()
            (F.cross_entropy(policy, best) + F.mse_loss(predicted[:, 0], value.float())).backward()
            optimizer.step()
            yield
        schedule.step()


def step_speed(rows: pd.DataFrame, seconds: float) -> float:
    """Positions a second."""
    training = steps(Final(), Frame(rows))
    next(training)
    start, taken = time.perf_counter(), 0
    for _ in training:
        taken += 1
        if time.perf_counter() - start > seconds:
            break
    return taken * BATCH / (time.perf_counter() - start)
