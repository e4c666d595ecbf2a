"""Encoded positions in memory, mirrored so that White moves, for the peers to train and score on."""

import subprocess
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..program import EXAMPLES
from .encoding import CODES, STEPS

RECORD = np.dtype([("planes", np.uint8, (77, 8)), ("index", "<i4"), ("value", "<f4")])
MIRRORED_CODES = np.array([CODES[file, -rank] for file, rank in STEPS])
MIRRORED_PLANES = np.concatenate([np.arange(12) ^ 1, [12], 13 + MIRRORED_CODES])
BITS = torch.from_numpy(np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], 1, bitorder="little")).float()


class Positions:
    def __init__(self, dataset: Path, side: str, count: int) -> None:
        dump = subprocess.check_output([EXAMPLES / "dump_planes", dataset, side, str(count)])
        records = np.frombuffer(dump, RECORD)
        rows, index = records["planes"].copy(), records["index"].astype(np.int64)
        black = rows[:, 12, 0] == 0
        rows[black] = rows[black][:, MIRRORED_PLANES, ::-1]
        rows[:, 12] = 255
        index[black] = MIRRORED_CODES[index[black] // 64] * 64 + (index[black] % 64 ^ 56)
        self.rows: NDArray[np.uint8] = rows
        self.best, self.values = torch.from_numpy(index), torch.from_numpy(records["value"].copy())

    def __len__(self) -> int:
        return len(self.rows)

    def planes(self, part: slice) -> Tensor:
        return BITS[torch.from_numpy(self.rows[part]).int()]

    @torch.no_grad()
    def top1(self, network: nn.Module) -> float:
        network.eval()
        hits = 0
        for part in (slice(start, start + 256) for start in range(0, len(self), 256)):
            planes = self.planes(part)
            hits += int((masked(network(planes)[0], planes).argmax(1) == self.best[part]).sum())
        return hits / len(self)


def masked(policy: Tensor, planes: Tensor) -> Tensor:
    return policy.float().masked_fill(planes[:, 13:].flatten(1) == 0, -1e9)
