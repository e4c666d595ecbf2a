"""Writes games that `starter` plays against itself, at mixed ratings, as PGN to standard output."""

import argparse
import random

import chess
import chess.pgn

import chessmarro

RATINGS = range(1_000, 2_401, 200)
MAX_PLIES = 200
#: Under 1, since one person is more predictable than all the people of a rating together.
TEMPERATURE = 0.7


def play(model: chessmarro.Model, rating: int, games: int, rng: random.Random) -> list[chess.Board]:
    boards = [chess.Board() for _ in range(games)]
    while going := [board for board in boards if not board.is_game_over() and board.ply() < MAX_PLIES]:
        for board, prediction in zip(going, model.predict_all(going, elo=rating), strict=True):
            weights = [chance ** (1 / TEMPERATURE) for chance in prediction.policy.values()]
            board.push_uci(rng.choices(list(prediction.policy), weights)[0])
    return boards


def labelled(board: chess.Board, rating: int) -> chess.pgn.Game:
    game = chess.pgn.Game.from_board(board)
    game.headers["Event"] = "Chessmarro sample, generated"
    for side in "White", "Black":
        game.headers[side] = f"starter at {rating}"
        game.headers[f"{side}Elo"] = str(rating)
    return game


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    model = chessmarro.load("starter")
    each = args.games // len(RATINGS)
    games = [labelled(board, rating) for rating in RATINGS for board in play(model, rating, each, rng)]
    rng.shuffle(games)
    for game in games:
        print(game, end="\n\n")


if __name__ == "__main__":
    main()
