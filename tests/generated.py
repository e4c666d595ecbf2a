"""Small files in the shapes of the real data, made from the sample games with python-chess and pandas.

With them, the most important tests also run where there is no real data.
"""

import io
import random
import shutil
from itertools import islice

import chess
import chess.pgn
import pandas as pd
import scorer

from bench.peers.encoding import planes, policy_index
from bench.program import ROOT
from bench.reviewing import games_in

GAMES = 20
# Of each kind: mates in one, mates in two, and lines that do not mate.
PUZZLES = 20
POSITIONS = 60


def write_all(folder):
    source = ROOT / "sample/test-games.pgn.zst"
    shutil.copy(source, folder / "games.pgn.zst")
    shutil.copy(ROOT / "sample/games.pgn.zst", folder / "other-games.pgn.zst")
    all_games = list(games_in(source))
    games = all_games[:GAMES]
    rng = random.Random(0)
    nodes = rng.sample([node for game in games for node in game.mainline()], POSITIONS)
    positions = [(node.parent.board(), node.move) for node in nodes]

    mates_in_one = list(islice(mating_lines(all_games, 1), PUZZLES))
    mates_in_two = list(islice(filter(has_one_solution, mating_lines(reversed(all_games), 2)), PUZZLES))
    quiet_lines = [list(game.mainline())[14:18] for game in games[:PUZZLES]]
    lines = {"mate mateIn1": mates_in_one, "mate mateIn2": mates_in_two, "opening": quiet_lines}

    puzzles(lines, rng).to_csv(folder / "puzzles.csv.zst", index=False)
    (folder / "mates.epd").write_text("".join(map(mate_record, mates_in_one + mates_in_two)))
    (folder / "best-moves.epd").write_text("".join(best_move_record(*position) for position in positions))
    (folder / "annotated.pgn").write_text(annotated(games), encoding="latin-1", newline="\r\n")
    table_of_games(games).to_csv(folder / "games.csv", index=False)
    evaluations(positions, rng).to_csv(folder / "evaluations.csv", index=False)
    original_table(positions).to_parquet(folder / "original.parquet")


def mating_lines(games, moves):
    """The ends of games where the winner's fastest mate takes so many moves, from the loser's move on."""
    for game in games:
        line = list(game.mainline())[-2 * moves :]
        board = line[0].board()
        is_forced = game.end().board().is_checkmate() and scorer.forces_mate(board, line[1].move, moves)
        if is_forced and not scorer.fastest_mates(board, moves - 1):
            yield line


def has_one_solution(line):
    """As a Lichess puzzle has, up to its last move."""
    return len(scorer.fastest_mates(line[0].board(), len(line) // 2)) == 1


def puzzles(lines_by_themes, rng):
    """As Lichess lists them: the first move is the opponent's."""
    return pd.DataFrame(
        {
            "PuzzleId": f"{rng.getrandbits(20):05x}",
            "FEN": line[0].parent.board().fen(),
            "Moves": " ".join(node.uci() for node in line),
            "Rating": rng.randrange(800, 2_200),
            "Themes": themes,
        }
        for themes, lines in lines_by_themes.items()
        for line in lines
    )


def mate_record(line):
    """As matetrack writes it."""
    solution = " ".join(node.uci() for node in line[1:])
    return f"{line[0].board().epd()} bm #{len(line) // 2}; PV: {solution};\n"


def best_move_record(board, move):
    return f"{board.epd()} bm {board.san(move)};\n"


def annotated(games):
    """With comments, marks and a variation at every tenth move."""
    texts = []
    for game in games:
        copy = chess.pgn.read_game(io.StringIO(str(game)))
        copy.headers["White"] = "Ruy López"
        for node in list(copy.mainline())[::10]:
            node.nags.add(chess.pgn.NAG_GOOD_MOVE)
            other = next(iter(node.parent.board().legal_moves))
            node.parent.add_variation(other, comment="¿y (1. e4) aquí? [%clk 0:03:00]")
        texts.append(copy.accept(chess.pgn.StringExporter(columns=80)))
    return "\n\n".join(texts) + "\n"


def table_of_games(games):
    return pd.DataFrame(
        {"Result": game.headers["Result"], "moves": str(game.mainline_moves())} for game in games
    )


def evaluations(positions, rng):
    """In centipawns for White, or as a mate. The numbers are made up."""
    return pd.DataFrame(
        {
            "FEN": board.fen(),
            "Evaluation": f"#{rng.choice([-3, 2]):+}" if number % 10 == 9 else f"{rng.randint(-900, 900):+}",
            "Move": move.uci(),
        }
        for number, (board, move) in enumerate(positions)
    )


def original_table(positions):
    """As the original project stores its planes. A move's index does not say what a pawn becomes."""
    return pd.DataFrame(
        {
            "board": planes(board).ravel().astype(bool),
            "best": policy_index(move),
            "fen_original": board.fen(),
            "best_uci": move.uci(),
        }
        for board, move in positions
        if move.promotion in [None, chess.QUEEN]
    )
