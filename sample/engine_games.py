"""Writes varied engine-played games as PGN to standard output."""

import argparse
import math
import random

import chess
import chess.engine
import chess.pgn

MAX_PLIES = 160
CANDIDATES = 3
# A side's temperature in centipawns. Unequal sides make most games end in mate.
TEMPERATURES = (10, 30, 150)
OPENING_PLIES = 6
OPENING_TEMPERATURE = 60


def play(engine: chess.engine.SimpleEngine, rng: random.Random, depth: int) -> chess.pgn.Game:
    board = chess.Board()
    temperatures = {side: rng.choice(TEMPERATURES) for side in chess.COLORS}
    while not board.is_game_over() and board.ply() < MAX_PLIES:
        opening = board.ply() < OPENING_PLIES
        lines = engine.analyse(
            board,
            chess.engine.Limit(depth=depth),
            multipv=2 * CANDIDATES if opening else CANDIDATES,
            game=board,
        )
        scores = [line["score"].relative for line in lines]
        if scores[0].is_mate():
            board.push(lines[0]["pv"][0])
            continue
        temperature = OPENING_TEMPERATURE if opening else temperatures[board.turn]
        centipawns = [score.score(mate_score=10_000) for score in scores]
        weights = [math.exp((value - max(centipawns)) / temperature) for value in centipawns]
        board.push(rng.choices(lines, weights)[0]["pv"][0])
    game = chess.pgn.Game.from_board(board)
    game.headers["Event"] = "Chessmarro sample"
    game.headers["White"] = game.headers["Black"] = engine.id["name"]
    return game


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="stockfish")
    parser.add_argument("--games", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--depth", type=int, default=4)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    with chess.engine.SimpleEngine.popen_uci(args.engine) as engine:
        for _ in range(args.games):
            print(play(engine, rng, args.depth), end="\n\n")


if __name__ == "__main__":
    main()
