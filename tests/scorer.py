"""Scores an ONNX file with python-chess and onnxruntime alone."""

import csv
import re

import chess
import numpy as np
import onnxruntime

from bench.peers.encoding import planes, policy_index


def forces_mate(board, move, moves):
    board.push(move)
    try:
        if moves == 1 or not any(board.legal_moves):
            return board.is_checkmate()
        return all(allows_mate(board, defence, moves - 1) for defence in list(board.legal_moves))
    finally:
        board.pop()


def allows_mate(board, defence, moves):
    board.push(defence)
    found = any(forces_mate(board, move, moves) for move in list(board.legal_moves))
    board.pop()
    return found


def fastest_mates(board, depth):
    for moves in range(1, depth + 1):
        if keys := {move for move in list(board.legal_moves) if forces_mate(board, move, moves)}:
            return keys
    return set()


def fair(board, listed, stated, depth):
    """The listed moves, and every fastest mate where the data or its answer points to one."""
    points = (
        0 < stated <= depth
        if stated and stated > 0
        else any(forces_mate(board, move, depth) for move in listed)
    )
    return set(listed) | (fastest_mates(board, depth) if points else set())


def epd_positions(text, depth):
    """(board, right moves, value) for each line."""
    for line in filter(str.strip, text.splitlines()):
        board = chess.Board(" ".join(line.split()[:4]))
        best = re.search(r" bm ([^;]*)", line)[1].split()
        stated = int(best[0][1:]) if best[0][0] == "#" else None
        listed = [board.parse_san(word) for word in best if not stated]
        listed += [board.parse_uci(word) for word in re.findall(r"PV: (\w+)", line)]
        yield board, fair(board, listed, stated, depth), stated and np.sign(stated)


def puzzles(text, depth):
    """(rating, [(board, right moves, moves that keep to the line)]) for each puzzle."""
    for row in csv.DictReader(text.splitlines()):
        line = [chess.Move.from_uci(word) for word in row["Moves"].split()]
        board, steps = chess.Board(row["FEN"]), []
        for move in line:
            steps.append((board.copy(stack=False), move))
            board.push(move)
        solvers = steps[1::2]
        distances = range(len(solvers), 0, -1) if board.is_checkmate() else [None] * len(solvers)
        lines = [
            fastest_mates(at, 1) if left == 1 else {move}
            for (at, move), left in zip(solvers, distances, strict=True)
        ]
        yield (
            int(row["Rating"]),
            [
                (at, fair(at, keeps, left, depth), keeps)
                for (at, _), keeps, left in zip(solvers, lines, distances, strict=True)
            ],
        )


def answers(file, boards):
    """For each board, the moves with their probabilities, the likeliest first, and the value."""
    options = onnxruntime.SessionOptions()
    # Its threads would spin while python-chess makes the next batch.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(file, options)
    for start in range(0, len(boards), 64):
        batch = boards[start : start + 64]
        policies, values = session.run(
            None, {"planes": np.stack([planes(board) for board in batch]).astype(np.float32)}
        )
        for board, policy, (value,) in zip(batch, policies, values, strict=True):
            moves = [move for move in board.legal_moves if move.promotion in [None, chess.QUEEN]]
            logits = policy[[policy_index(move) for move in moves]].astype(np.float64)
            odds = np.exp(logits - logits.max())
            yield (
                dict(sorted(zip(moves, odds / odds.sum(), strict=True), key=lambda pair: -pair[1])),
                float(value),
            )


def scores(policies, rights):
    marked = [(policy, right) for policy, right in zip(policies, rights, strict=True) if right]
    return {
        "move_positions": len(marked),
        "top1": np.mean([next(iter(policy)) in right for policy, right in marked]),
        "top3": np.mean([bool(right & {*[*policy][:3]}) for policy, right in marked]),
        "right_probability": np.mean(
            [sum(policy.get(move, 0) for move in right) for policy, right in marked]
        ),
    }
