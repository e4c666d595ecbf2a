"""PUCT as a notebook would write it: python-chess for the rules, and PyTorch for one leaf at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import chess
import numpy as np
import torch

from .encoding import planes, policy_index

EXPLORATION = 1.5
Network = Callable[[torch.Tensor], tuple[torch.Tensor, torch.Tensor]]


@dataclass
class Node:
    prior: float
    visits: int = 0
    total: float = 0.0
    """For the side that moved here."""
    children: dict[chess.Move, "Node"] = field(default_factory=dict)

    def select(self) -> tuple[chess.Move, "Node"]:
        reach = EXPLORATION * math.sqrt(self.visits)
        return max(
            self.children.items(),
            key=lambda item: (
                item[1].total / max(item[1].visits, 1) + reach * item[1].prior / (1 + item[1].visits)
            ),
        )


def expand(node: Node, board: chess.Board, network: Network) -> float:
    """The value for the side to move."""
    if board.is_game_over():
        return -1.0 if board.is_checkmate() else 0.0
    logits, value = network(torch.from_numpy(planes(board).astype(np.float32))[None])
    moves = list(board.legal_moves)
    priors = logits[0, [policy_index(move) for move in moves]].softmax(0).tolist()
    node.children = {move: Node(prior) for move, prior in zip(moves, priors, strict=True)}
    return float(value)


@torch.inference_mode()
def search(board: chess.Board, network: Network, nodes: int) -> chess.Move:
    root = Node(1.0)
    for _ in range(nodes):
        path = [root]
        while path[-1].children:
            move, child = path[-1].select()
            board.push(move)
            path.append(child)
        value = expand(path[-1], board, network)
        for node in reversed(path):
            value = -value
            node.visits, node.total = node.visits + 1, node.total + value
        for _ in path[1:]:
            board.pop()
    return max(root.children, key=lambda move: root.children[move].visits)
