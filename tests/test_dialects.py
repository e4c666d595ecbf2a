"""Random games, written in every layout and dialect that `prepare` reads, come back as they were."""

import json
import math
import random
import re
from dataclasses import dataclass

import chess
import pandas as pd
import pytest

from bench.peers.convert import RESULTS

PIECE_VALUES = {chess.PAWN: 100, chess.KNIGHT: 300, chess.BISHOP: 300, chess.ROOK: 500, chess.QUEEN: 900}
GAMES = 12


@dataclass
class Ply:
    board: chess.Board
    move: chess.Move
    # White's centipawns before the move and after it, and the mover's seconds after it.
    before: int
    after: int
    seconds: int

    @property
    def sign(self):
        return 1 if self.board.turn else -1


@dataclass
class Game:
    plies: list[Ply]
    ratings: dict[chess.Color, int]
    result: str


def random_game(rng):
    """Its scores are the material, and a little that drifts."""
    board, plies, score, drift = chess.Board(), [], 20, 20
    for ply in range(rng.randint(20, 90)):
        moves = list(board.legal_moves)
        special = [
            move for move in moves if board.is_castling(move) or board.is_en_passant(move) or move.promotion
        ]
        before, move = board.copy(stack=False), rng.choice(special or moves)
        board.push(move)
        if board.is_game_over():
            break
        drift += rng.randint(-8, 8)
        material = sum(
            PIECE_VALUES.get(piece.piece_type, 0) * (1 if piece.color else -1)
            for piece in board.piece_map().values()
        )
        plies.append(Ply(before, move, score, material + drift, 4_000 - 40 * ply - rng.randrange(20)))
        score = material + drift
    result = "1/2-1/2" if abs(score) < 150 else "1-0" if score > 0 else "0-1"
    return Game(plies, {side: rng.randint(800, 2_800) for side in chess.COLORS}, result)


def translated(letters):
    return lambda ply: ply.board.san(ply.move).translate(str.maketrans("KQRBN", letters))


NOTATIONS = [
    translated("KQRBN"),
    translated("RDTAC"),
    translated("KDTLS"),
    translated("♔♕♖♗♘"),
    lambda ply: ply.board.san(ply.move).replace("O", "0").replace("=", ""),
    lambda ply: ply.board.lan(ply.move),
    lambda ply: ply.move.uci(),
]
# Those of engines give the score of the position before the move.
SCORES = {
    "pawns": lambda ply: f"[%eval {ply.after / 100:.2f}]",
    "pawns, slash": lambda ply: f"[%eval {ply.after / 100:.2f}/16]",
    "pawns, mover": lambda ply: f"[%eval {ply.sign * ply.after / 100:.2f}]",
    "centipawns": lambda ply: f"[%eval {ply.after},15]",
    "centipawns, mover": lambda ply: f"[%eval {ply.sign * ply.after},15]",
    "centipawns, next mover": lambda ply: f"[%eval {-ply.sign * ply.after},15]",
    "engine": lambda ply: f"{ply.sign * ply.before / 100:+.2f}/15 0.1s",
    "engine, White": lambda ply: f"{ply.before / 100:+.2f}/15 0.1s",
}


def wrapped(text, rng):
    return re.sub(" ", lambda _: "\n" if rng.random() < 0.2 else " ", text)


def movetext(game, notation, score, rng):
    number = rng.choice(["{}. ", "{}.", ""])
    words = []
    for ply in game.plies:
        clock = f"[%clk {ply.seconds // 3600}:{ply.seconds // 60 % 60:02}:{ply.seconds % 60:02}]"
        start = number.format(ply.board.fullmove_number) if ply.board.turn else ""
        words.append(f"{start}{notation(ply)} {{{score(ply)} {clock}}}")
    return wrapped(" ".join([*words, game.result]), rng)


def tags_of(game):
    return {
        "WhiteElo": game.ratings[chess.WHITE],
        "BlackElo": game.ratings[chess.BLACK],
        "Result": game.result,
    }


def pgn(game, moves):
    return "".join(f'[{name} "{value}"]\n' for name, value in tags_of(game).items()) + f"\n{moves}\n\n"


def table(rows, rng):
    frame = pd.DataFrame(rows)
    if rng.random() < 0.3:
        return frame.to_json(orient="records", lines=True)
    return frame.to_csv(index=False, sep=rng.choice(",;\t"))


LAYOUTS = [
    lambda games, rng: "".join(pgn(game, moves) for game, moves in games),
    lambda games, rng: table([{"pgn": pgn(game, moves)} for game, moves in games], rng),
    lambda games, rng: table([tags_of(game) | {"moves": moves} for game, moves in games], rng),
]


def from_lichess(game, type_of_clock=int):
    winner = {"1-0": {"winner": "white"}, "0-1": {"winner": "black"}}.get(game.result, {})
    return winner | {
        "status": "resign" if winner else "draw",
        "players": {chess.COLOR_NAMES[side]: {"rating": rating} for side, rating in game.ratings.items()},
        "moves": " ".join(ply.board.san(ply.move) for ply in game.plies),
        "clocks": [type_of_clock(100 * ply.seconds) for ply in game.plies],
        "analysis": [{"eval": ply.after} for ply in game.plies],
    }


def expected_rows(games, has_first_score):
    for game in games:
        for number, ply in enumerate(game.plies):
            result = ply.sign * RESULTS[game.result]
            value = math.tanh(0.00184104 * ply.sign * ply.before)
            yield {
                "fen": ply.board.fen(),
                "move": ply.move.uci(),
                "value": value if number or has_first_score else result,
                "result": result,
                "rating": game.ratings[ply.board.turn],
                "opponent_rating": game.ratings[not ply.board.turn],
                "clock": game.plies[number - 2].seconds if number >= 2 else math.nan,
            }


@pytest.fixture
def rng(request):
    return random.Random(request.node.name)


@pytest.fixture
def games(rng):
    return [random_game(rng) for _ in range(GAMES)]


@pytest.fixture
def check(chessmarro, games, rng):
    def check(text, has_first_score=False, columns=None):
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
        chessmarro.write("games", text.replace("\n", rng.choice(["\n", "\r\n"])).encode(encoding))
        report, rows = chessmarro.prepare("games")
        expected = pd.DataFrame(expected_rows(games, has_first_score))
        columns = columns or list(expected)
        assert report["rejected"] == 0, chessmarro.messages
        pd.testing.assert_frame_equal(rows[columns], expected[columns], check_dtype=False, atol=2e-3)

    return check


@pytest.mark.parametrize("dialect", SCORES)
def test_games_with_comments(dialect, games, rng, check):
    for number, notation in enumerate(NOTATIONS):
        written = [(game, movetext(game, notation, SCORES[dialect], rng)) for game in games]
        layout = LAYOUTS[(number + list(SCORES).index(dialect)) % len(LAYOUTS)]
        check(layout(written, rng), dialect.startswith("engine"))


def test_moves_with_no_tags(games, rng, check):
    for notation in NOTATIONS:
        text = "\n\n".join(movetext(game, notation, SCORES["pawns"], rng) for game in games)
        check(text, columns=["fen", "move", "value", "result", "clock"])


def test_lichess_exports(games, check):
    exported = [from_lichess(game) for game in games]
    check("".join(json.dumps(game) + "\n" for game in exported))
    check(json.dumps([from_lichess(game, float) for game in games], indent=1))
    check(pd.json_normalize(exported).to_csv())


@pytest.mark.parametrize("is_movers", [False, True])
def test_a_position_at_a_time(is_movers, games, rng, check):
    plies = [(ply, ply.before * (ply.sign if is_movers else 1)) for game in games for ply in game.plies]
    texts = [
        "".join(
            f"{ply.board.fen()} bm {ply.board.san(ply.move)}{rng.choice([';', '', ' ;'])} ce {score};\n"
            for ply, score in plies
        ),
        "".join(
            f"fen {ply.board.fen()}\nmove {ply.move}\nscore {score * 2.08:.0f}\nply {ply.board.ply()}\nresult 0\ne\n"
            for ply, score in plies
        ),
    ]
    for header in ["cp", "eval"]:
        for unit in [1, 100]:
            rows = [
                {"fen": ply.board.fen(), "move": ply.move.uci(), header: score / unit} for ply, score in plies
            ]
            texts.append(table(rows, rng))
    for text in texts:
        check(text, has_first_score=True, columns=["fen", "move", "value"])
