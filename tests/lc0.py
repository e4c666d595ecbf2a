"""Lc0's residual networks in plain NumPy, written from its `net.proto` and its encoder. It shares no code with ours."""

import gzip
import struct
from collections import defaultdict

import chess
import numpy as np

LINES = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
KNIGHT = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
STEPS = [(file * far, rank * far) for file, rank in LINES for far in range(1, 8)] + KNIGHT


def step_of(start, end):
    return end % 8 - start % 8, end // 8 - start // 8


CLASSICAL = [(start, end, None) for start in range(64) for end in range(64) if step_of(start, end) in STEPS]
CLASSICAL += [
    (start, end, piece)
    for start in range(48, 56)
    for end in range(56, 64)
    if abs(start % 8 - end % 8) <= 1
    for piece in [chess.QUEEN, chess.ROOK, chess.BISHOP]
]
assert len(CLASSICAL) == 1858


def fields(message):
    """A protobuf message's values, by tag."""
    found, at = defaultdict(list), 0

    def varint():
        nonlocal at
        number = shift = 0
        while True:
            number |= (message[at] & 127) << shift
            at, shift = at + 1, shift + 7
            if message[at - 1] < 128:
                return number

    while at < len(message):
        tag, kind = divmod(varint(), 8)
        if kind == 0:
            found[tag].append(varint())
        else:
            length = varint() if kind == 2 else 4
            found[tag].append(message[at : at + length])
            at += length
    return found


def numbers(parent, tag, missing=None):
    if not parent[tag]:
        return missing
    layer = fields(parent[tag][0])
    low, high = (struct.unpack("<f", layer[key][0])[0] if layer[key] else 0 for key in [1, 2])
    return low + np.frombuffer(layer[3][0], "<u2") / 65535 * (high - low)


def convolve(parent, tag, x, side):
    layer = fields(parent[tag][0])
    kernels = numbers(layer, 1).reshape(-1, len(x), side, side)
    padded = np.pad(x, [(0, 0), (side // 2,) * 2, (side // 2,) * 2])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (1, 2))
    y = np.tensordot(windows, kernels, ([0, 3, 4], [1, 2, 3])) + numbers(layer, 2, 0)
    if layer[3]:
        y = (y - numbers(layer, 3)) / np.sqrt(numbers(layer, 4) + 1e-5)
        y = y * numbers(layer, 5, 1) + numbers(layer, 6, 0)
    return y.transpose(2, 0, 1)


def dense(parent, tag, x):
    return numbers(parent, tag).reshape(-1, x.size) @ x.ravel() + numbers(parent, tag + 1)


def relu(x):
    return np.maximum(x, 0)


def softmax(logits):
    odds = np.exp(logits - np.max(logits))
    return odds / odds.sum()


def planes(board):
    us, earlier = board.turn, board.copy()
    x = np.zeros((112, 64))
    for ply in range(8):
        for square, piece in earlier.piece_map().items():
            x[13 * ply + 6 * (piece.color != us) + piece.piece_type - 1, square if us else square ^ 56] = 1
        x[13 * ply + 12] = earlier.is_repetition(2)
        if earlier.move_stack:
            earlier.pop()
        elif earlier.fen() == chess.STARTING_FEN:
            break
        elif earlier.has_legal_en_passant():
            earlier.set_piece_at(earlier.ep_square ^ 24, earlier.remove_piece_at(earlier.ep_square ^ 8))
            earlier.ep_square = None
    x[104], x[105] = board.has_queenside_castling_rights(us), board.has_kingside_castling_rights(us)
    x[106], x[107] = board.has_queenside_castling_rights(not us), board.has_kingside_castling_rights(not us)
    x[108], x[109], x[111] = not us, board.halfmove_clock, 1
    return x.reshape(112, 8, 8)


class Network:
    def __init__(self, path):
        self.weights = fields(fields(gzip.decompress(path.read_bytes()))[10][0])

    def __call__(self, board):
        """Each legal move's share, with promotions only to a queen, and the value."""
        weights = self.weights
        x = relu(convolve(weights, 1, planes(board), 3))
        for block in map(fields, weights[2]):
            y = convolve(block, 2, relu(convolve(block, 1, x, 3)), 3)
            for gate in map(fields, block[3]):
                scale, shift = dense(gate, 3, relu(dense(gate, 1, y.mean((1, 2))))).reshape(2, -1, 1, 1)
                y = y / (1 + np.exp(-scale)) + shift
            x = relu(x + y)
        value = dense(weights, 9, relu(dense(weights, 7, relu(convolve(weights, 6, x, 1)))))
        value = softmax(value) @ [1, 0, -1] if len(value) == 3 else np.tanh(value[0])
        if weights[11]:
            logits = convolve(weights, 3, relu(convolve(weights, 11, x, 3)), 3).reshape(80, 64)
        else:
            logits = dense(weights, 4, relu(convolve(weights, 3, x, 1)))

        def logit(move):
            end = move.to_square
            if board.is_castling(move):
                end = end // 8 * 8 + (7 if board.is_kingside_castling(move) else 0)
            start, end = (square if board.turn else square ^ 56 for square in [move.from_square, end])
            if not weights[11]:
                return logits[CLASSICAL.index((start, end, move.promotion))]
            step = step_of(start, end)
            return logits[64 + 3 * (step[0] + 1) + 2 if move.promotion else STEPS.index(step), start]

        moves = [move for move in board.legal_moves if move.promotion in (None, chess.QUEEN)]
        return dict(zip(map(str, moves), softmax(np.array([*map(logit, moves)])), strict=True)), value


def message(*pairs):
    """Protobuf, from tags with their whole numbers, floats or bytes."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def field(tag, value):
        if isinstance(value, int):
            return varint(8 * tag) + varint(value)
        if isinstance(value, float):
            return varint(8 * tag + 5) + struct.pack("<f", value)
        return varint(8 * tag + 2) + varint(len(value)) + value

    return b"".join(field(*pair) for pair in pairs)


def random_file(gated, convolutional, outcomes, more_format=()):
    """A small network with these parts. `more_format` adds tags to its `NetworkFormat`."""
    rng, width = np.random.default_rng(0), 12

    def layer(count, low, high):
        return message((1, float(low)), (2, float(high)), (3, rng.bytes(2 * count)))

    def matrix(tag, outputs, inputs):
        bound = 2 / inputs**0.5
        return (tag, layer(outputs * inputs, -bound, bound)), (tag + 1, layer(outputs, -0.3, 0.3))

    def convolution(outputs, inputs, normed=True):
        norm = [(3, layer(outputs, -0.3, 0.3)), (4, layer(outputs, 0.5, 2))]
        # Only the newer networks, which are the gated ones, have a scale and a shift.
        norm += [(5, layer(outputs, 0.5, 1.5)), (6, layer(outputs, -0.3, 0.3))] * gated
        return message(*matrix(1, outputs, inputs), *norm * normed)

    def block():
        gate = [(3, message(*matrix(1, 4, width), *matrix(3, 2 * width, 4)))] * gated
        return message((1, convolution(width, 9 * width)), (2, convolution(width, 9 * width)), *gate)

    if convolutional:
        policy = (11, convolution(width, 9 * width)), (3, convolution(80, 9 * width, normed=False))
    else:
        policy = (3, convolution(3, width)), *matrix(4, 1858, 3 * 64)
    value = (6, convolution(2, width)), *matrix(7, 10, 2 * 64), *matrix(9, 3 if outcomes else 1, 10)
    weights = message((1, convolution(width, 9 * 112)), (2, block()), (2, block()), *policy, *value)
    kind = message((1, 1), (3, 3 + gated), (4, 1 + convolutional), (5, 1 + outcomes), *more_format)
    magic = b"\x0d" + struct.pack("<I", 0x1C0)
    return gzip.compress(magic + message((4, message((1, 1), (2, kind))), (10, weights)))
