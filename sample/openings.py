"""Writes the tournament's openings: lines that `starter-1` draws, and that Stockfish finds level."""

import argparse

import chess
import chess.engine

PLIES = 8
LEVEL_CENTIPAWNS = range(-30, 71)
JUDGE = chess.engine.Limit(depth=12)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chessmarro", default="target/release/chessmarro")
    parser.add_argument("--engine", default="stockfish")
    parser.add_argument("--count", type=int, default=500)
    args = parser.parse_args()
    policy = [args.chessmarro, "uci", "starter-1", "--temperature", "1.1", "--top-p", "0.95", "--seed", "1"]
    start = chess.engine.SimpleEngine.popen_uci
    seen: set[str] = set()
    with start(policy) as player, start(args.engine) as judge:
        while len(seen) < args.count:
            board = chess.Board()
            while board.ply() < PLIES and not board.is_game_over():
                move = player.play(board, chess.engine.Limit(nodes=1)).move
                assert move
                board.push(move)
            score = judge.analyse(board, JUDGE, game=board)["score"].white().score()
            if score in LEVEL_CENTIPAWNS and not board.is_game_over() and board.epd() not in seen:
                seen.add(board.epd())
                print(" ".join(move.uci() for move in board.move_stack))


if __name__ == "__main__":
    main()
