"""A dataset in batches of arrays."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn

from . import _native

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Batch(NamedTuple):
    """Positions with their targets."""

    #: [n, 77, 8, 8], of 0 and 1. Planes 13 to 76, flattened, are the mask of the legal moves.
    planes: NDArray[np.uint8]
    #: [n]: the index of the move, or of the likeliest one. Without one it is -100, which PyTorch's loss skips.
    #: With `soft`, it is [n, 4096] floats: each move's share of the target.
    move: NDArray[Any]
    #: [n]: in -1…1 for the side to move, or NaN.
    value: NDArray[np.float32]


class BatchInContext(NamedTuple):
    """A `Batch`, and the further inputs that were asked for."""

    planes: NDArray[np.uint8]
    move: NDArray[Any]
    value: NDArray[np.float32]
    #: "elo" is [n, 1], with NaN where it is unknown. An input set is [n, planes, 8, 8], of 0 and 1.
    inputs: dict[str, NDArray[Any]]


class Batches:
    """Each pass gives every position of a prepared dataset once, in fixed memory.

    `split` picks the games that `chessmarro train` learns from, those that it holds out, or all. The order of
    the first and the last is shuffled, by `seed` and by the number given to `set_epoch`. In a PyTorch
    `DataLoader`, with `batch_size=None`, the workers share each pass between them.

    With `soft`, a batch's `move` has a share for each move, as `chessmarro train` learns them: of an engine's best
    moves, of merged rows, or of a stored teacher.
    """

    def __init__(
        self,
        dataset: str | os.PathLike[str],
        batch_size: int = 256,
        *,
        split: Literal["train", "validation", "all"] = "train",
        seed: int = 0,
        soft: bool = False,
    ) -> None:
        if batch_size < 1 or seed < 0:
            raise _native.Error("batch_size must be at least 1, and seed at least 0")
        self._source = os.path.abspath(dataset), split, soft
        self._data = _native.Data(dataset, split, soft)
        self.batch_size, self.seed, self.epoch = batch_size, seed, 0
        # A DataLoader then knows it for a stream, without this package importing torch.
        if data := sys.modules.get("torch.utils.data"):
            data.IterableDataset.register(Batches)

    @property
    def positions(self) -> int:
        """How many a pass gives."""
        return self._data.positions

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the passes that follow."""
        self.epoch = epoch

    def __len__(self) -> int:
        """The batches of a pass. Each further worker may add a short one."""
        return (self.positions + self.batch_size - 1) // self.batch_size

    def __iter__(self) -> Iterator[Batch]:
        return (Batch(*batch[:3]) for batch in self._pass([]))

    def with_inputs(self, names: Sequence[str]) -> Iterator[BatchInContext]:
        """A pass with these further inputs, such as a `Model`'s own `inputs`."""
        return map(BatchInContext._make, self._pass(names))

    def _pass(self, inputs: Sequence[str]) -> Iterator[_native.Arrays]:
        return self._data.start(self.batch_size, self.seed, self.epoch, self._worker(), inputs)

    @staticmethod
    def _worker() -> tuple[int, int]:
        data = sys.modules.get("torch.utils.data")
        worker = data and data.get_worker_info()
        return (worker.id, worker.num_workers) if worker else (0, 1)

    def __getitem__(self, _: object) -> NoReturn:
        raise _native.Error("Batches has no indices; for a DataLoader, import torch before making it")

    def __reduce__(self) -> tuple[Any, ...]:
        return _again, (self._source, self.batch_size, self.seed, self.epoch)


def _again(source: tuple[str, Any, bool], batch_size: int, seed: int, epoch: int) -> Batches:
    batches = Batches(source[0], batch_size, split=source[1], seed=seed, soft=source[2])
    batches.set_epoch(epoch)
    return batches
