"""Fast games on a real clock, with python-chess as the GUI."""

import random
import time
from collections import Counter

import chess
import chess.engine

from .data import Setting
from .program import CHESSMARRO


def play_games(games: int, seconds: float, increment: float) -> Counter[str]:
    """How they ended. python-chess raises at an illegal move or a hang."""
    start = chess.engine.SimpleEngine.popen_uci
    endings: Counter[str] = Counter()
    rng = random.Random(0)
    with (
        start([str(CHESSMARRO), "uci", "--threads", "1"], timeout=60) as network,
        start([str(CHESSMARRO), "uci", "classic"], timeout=60) as classic,
    ):
        for number in range(games):
            engines = [network, classic] if number % 2 else [classic, network]
            for engine in engines:
                engine.configure({"Level": rng.choice([0, 0, 2, 5])})
                engine.ping()
            endings[_play(engines, number, seconds, increment, rng)] += 1
    return endings


def _play(
    engines: list[chess.engine.SimpleEngine],
    number: int,
    seconds: float,
    increment: float,
    rng: random.Random,
) -> str:
    board, clocks = chess.Board(), [seconds, seconds]
    for _ in range(2):
        board.push(rng.choice(list(board.legal_moves)))
    while not board.is_game_over() and not board.is_repetition() and not board.is_fifty_moves():
        limit = chess.engine.Limit(
            white_clock=clocks[True], black_clock=clocks[False], white_inc=increment, black_inc=increment
        )
        began = time.perf_counter()
        move = engines[board.turn].play(board, limit, game=number).move
        clocks[board.turn] -= time.perf_counter() - began
        if move is None or clocks[board.turn] < 0:
            return "time" if move else "no move"
        clocks[board.turn] += increment
        board.push(move)
    return "mate" if board.is_checkmate() else "draw"


def uci(_: Setting) -> None:
    print("200 games at 0.6+0.005 ended by", dict(play_games(200, 0.6, 0.005)), flush=True)
