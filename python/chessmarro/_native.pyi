from collections.abc import Callable, Iterator, Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

VERSION: str

class Error(Exception): ...

class Data:
    positions: int
    def __init__(self, path: str | PathLike[str], side: str) -> None: ...
    def start(
        self, size: int, seed: int, epoch: int, worker: tuple[int, int]
    ) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.float32]]]: ...

class Network:
    architecture: str
    parameters: int
    is_rating_aware: bool
    offline: str | None
    def __init__(self, name: str | PathLike[str]) -> None: ...
    def predict(
        self, fens: Sequence[str], elo: int | None
    ) -> list[tuple[list[tuple[str, float]], float]]: ...

def board_svg(fen: str, arrows: Sequence[tuple[str, float]]) -> str: ...
def encode(fens: Sequence[str]) -> NDArray[np.uint8]: ...
def move_at(fen: str, index: int) -> str: ...
def move_index(fen: str, played: str) -> int: ...
def sample_games() -> bytes: ...
def main(
    words: Sequence[str],
    program: tuple[str, Sequence[str]],
    join: Callable[[int | None, bool | None], tuple[str, int, int, int | None] | None],
    way_to_torch: str,
) -> int: ...
