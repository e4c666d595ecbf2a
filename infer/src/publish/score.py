"""Prints the model card's scores from this folder alone. It needs `pip install chess onnxruntime`."""

import importlib
import json
import math
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.pgn
import numpy as np
import onnxruntime
from encoding import index, planes_of
from numpy.typing import NDArray

FOLDER = Path(__file__).parent
CONFIG = json.loads((FOLDER / "config.json").read_text(encoding="utf-8"))
# How a network that was built elsewhere differs from the standard.
CONVENTIONS = CONFIG.get("conventions", {})
Z = 1.959964

# The right move's rank, the probability on all right moves, the log-loss, and the value's squared error.
Marks = tuple[float, float, float, float]


def questions(suite: str) -> Iterator[tuple[chess.Board, list[chess.Move], object]]:
    """Each position, its right moves and its mate's length. Where the suite has games, the board has their moves."""
    reached: dict[str, chess.Board] = {}
    if (games := FOLDER / f"{suite}.pgn").exists():
        with games.open(encoding="utf-8") as text:
            while game := chess.pgn.read_game(text):
                reached |= {node.board().epd(): node.board() for node in game.mainline()}
    for line in (FOLDER / f"{suite}.epd").read_text(encoding="utf-8").splitlines():
        board, operations = chess.Board.from_epd(line)
        right = operations["bm"]
        assert isinstance(right, list)
        yield reached.get(board.epd(), board), right, operations.get("dm")


def answer(session: onnxruntime.InferenceSession, board: chess.Board) -> tuple[NDArray[np.float64], float]:
    """The 4096 logits, and the value for the side to move."""
    first, *others = session.get_inputs()
    batch = first.shape[0] if isinstance(first.shape[0], int) else 1
    inputs = {first.name: planes_of(board).repeat(batch, 0)}
    if others:
        shape = CONFIG["architecture"]
        told = (
            {"elo": shape["rating"], "best_play": "assumes_best_play" in shape} if "rating" in shape else {}
        )
        further = importlib.import_module("further").further_inputs(board, **told)
        inputs |= {needed.name: further[needed.name] for needed in others}
    policy, *values = sorted(session.run(None, inputs), key=np.size, reverse=True)
    logits = policy[0].astype(np.float64)
    value = float(values[0].flat[0]) if values else 0.0
    if CONVENTIONS.get("policy_is_probabilities"):
        logits = np.log(np.maximum(logits, np.finfo(np.float32).tiny))
    if CONVENTIONS.get("value") == "zero_to_one":
        value = 2 * value - 1
    return logits, max(-1.0, min(value, 1.0))


def marks(session: onnxruntime.InferenceSession, board: chess.Board, right: list[chess.Move]) -> Marks:
    sign = -1 if CONVENTIONS.get("value_is_whites") and board.turn == chess.BLACK else 1
    if CONVENTIONS.get("is_mirrored") and board.turn == chess.BLACK:
        board = board.mirror()
        right = [chess.Move(move.from_square ^ 56, move.to_square ^ 56, move.promotion) for move in right]
    logits, value = answer(session, board)
    ranking = sorted({index(move) for move in board.legal_moves}, key=lambda place: (-logits[place], place))
    log_shares = logits - np.logaddexp.reduce(logits[ranking])
    # The policy's promotion is to a queen.
    found = {index(move) for move in right if move.promotion in (None, chess.QUEEN)}
    return (
        min((ranking.index(place) for place in found), default=math.inf),
        sum(math.exp(log_shares[place]) for place in found),
        -float(np.mean([log_shares[index(move)] for move in right])),
        # The mover wins in every position of these suites.
        (sign * value - 1) ** 2,
    )


def rate(hits: NDArray[np.bool_]) -> str:
    """With its 95% Wilson interval."""
    count, share = len(hits), hits.mean()
    middle = (share + Z**2 / (2 * count)) / (1 + Z**2 / count)
    reach = Z * math.sqrt(share * (1 - share) / count + (Z / (2 * count)) ** 2) / (1 + Z**2 / count)
    return f"{share:.1%} ({100 * max(middle - reach, 0):.1f}-{100 * (middle + reach):.1f})"


def cells(all_marks: list[Marks]) -> dict[str, str]:
    ranks, shares, losses, errors = np.array(all_marks).T
    row = {"positions": f"{len(ranks):,}"}
    if CONFIG["outputs"]["policy"]:
        row |= {"top-1": rate(ranks == 0), "top-3": rate(ranks < 3)}
        row |= {"probability of right moves": f"{shares.mean():.1%}", "log-loss": f"{losses.mean():.3f}"}
    if CONFIG["outputs"]["value"]:
        row["value error"] = f"{errors.mean():.3f}"
    return row


def rows(file: Path) -> Iterator[dict[str, str]]:
    session = onnxruntime.InferenceSession(file)
    for suite in ["pre-mate", "classics"]:
        marked = [(marks(session, board, right), moves) for board, right, moves in questions(suite)]
        yield {"file": f"`{file.name}`", "suite": suite} | cells([found for found, _ in marked])
        for length in [1, 2, 3]:
            if len(group := [found for found, moves in marked if moves == length]) >= 100:
                yield {"file": f"`{file.name}`", "suite": f"{suite}, mate in {length}"} | cells(group)


if __name__ == "__main__":
    files = [FOLDER / name for name in CONFIG["scored_files"]]
    table = [row for file in files for row in rows(file)]
    print("|", " | ".join(table[0]), "|")
    print("|---" * len(table[0]) + "|")
    for row in table:
        print("|", " | ".join(row.values()), "|")
