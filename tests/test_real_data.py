"""Real files give their documented counts, and the moves that python-chess and pandas give.

The cases named `generated/` need no real data.
"""

import ast
import io
import json
import re

import chess
import chess.pgn
import generated
import pandas as pd
import pytest
import zstandard

LARGE_PGN = {
    "generated/games": 200,
    "games/lichess-2013-01": 121_332,
    "games/lichess-2018-2022-club": 36_194,
    "games/lichess-2018-2022-elite": 9_697,
    "games/lichess-clk-eval-sample": 200,
    "games/lichess-rating-bands": 9_082,
    "masters/historic-masters": 28_431,
    "players/Alekhine": 1_661,
    "players/Tal": 2_431,
    "players/Petrosian": 1_893,
}
SMALL_PGN = {
    "chesscom-live": 1,
    "chesscom-events": 25,
    "chessbase-empty-line": 1,
    "chessbase-annotated-crlf": 3,
    "chessbase-annotated-latin1": 30,
    "engine-comments": 1,
    "lichess-export": 8,
    "lichess-study": 5,
    "twic": 30,
    "twic-crlf": 1,
    "morphy-bom-crlf": 59,
    "odds-latin1": 32,
    "null-move-z0": 1,
    "null-move-dashes": 2,
    "nested-variations": 1,
    "backslash-in-tag": 1,
    "uci-moves": 1,
    "long-game": 1,
    "kasparov-deep-blue": 6,
}
# Every game of these is a variant, or has no moves.
UNUSABLE_PGN = {
    "chessbase-chess960-crlf": "20 records read, 20 rejected",
    "cutechess-chess960": "4 records read, 4 rejected",
    "lichess-crazyhouse": "1 record read, 1 rejected",
    "antichess-no-event-tag": "2 records read, 2 rejected",
    "atomic-crlf": "10 records read, 10 rejected",
    "moves-on-tag-line": "3 records read, 3 rejected",
    "utf8-bom": "2 games left out by having no moves",
}
GAME_TABLES = {
    "generated/games": ("moves", generated.GAMES),
    "kaggle/arevel-chess_games": ("AN", 374),
    "kaggle/tidytuesday-chess": ("moves", 8),
    "kaggle/datasnaek-six-columns": ("moves", 527),
    "kaggle/chesscom-pgn-column": ("pgn", 2),
    "kaggle/lichess-tags-uci-moves": ("Moves", 22),
    "kaggle/uci-moves-outcome": ("moves", 381),
}


def replayed(text, most_games=10**9):
    """Each move with its position. A null move has no row."""
    handle, rows = io.StringIO(text), []
    while most_games and (game := chess.pgn.read_game(handle)):
        assert not game.errors
        board, most_games = game.board(), most_games - 1
        for move in game.mainline_moves():
            rows += [(board.fen(), move.uci())] if move else []
            board.push(move)
    return rows


def rows_of(frame):
    return list(zip(frame.fen, frame.move, strict=True))


def normal(fen):
    return chess.Board(fen).fen()


@pytest.mark.parametrize("name", LARGE_PGN)
def test_large_pgn(chessmarro, find, name):
    path = find(f"{name}.pgn.zst")
    report = chessmarro("prepare", path, "-o", "all.parquet")
    assert (report["games"], report["rejected"]) == (LARGE_PGN[name], 0)
    assert (chessmarro.folder / "all.parquet").stat().st_size <= 20 * report["positions"] + 20_000
    expected = replayed(zstandard.open(path, "rt", encoding="latin-1").read(2_000_000), 100)
    assert rows_of(chessmarro.prepare(path, "--limit", len(expected))[1]) == expected


@pytest.mark.parametrize(
    "name, count",
    [
        ("generated/annotated", generated.GAMES),
        *((f"pgn-formats/{name}", count) for name, count in SMALL_PGN.items()),
    ],
)
def test_small_pgn(chessmarro, find, name, count):
    path = find(f"{name}.pgn")
    report, frame = chessmarro.prepare(path)
    assert (report["games"], report["rejected"]) == (count, 0)
    # python-chess ends a game at two blank lines, and a tag at no quote that follows a backslash.
    text = re.sub(
        r"\]\n\n+(?=[\[1])", "]\n", path.read_text("latin-1").removeprefix("ï»¿").replace('\\"]', '"]')
    )
    assert rows_of(frame) == replayed(text)


@pytest.mark.parametrize("name", UNUSABLE_PGN)
def test_pgn_with_no_standard_move(chessmarro, data, name):
    assert UNUSABLE_PGN[name] in chessmarro.fails(
        "prepare", data / f"pgn-formats/{name}.pgn", "-o", "out.parquet"
    )


def test_indented_games_that_python_chess_miscounts(chessmarro, data):
    path = data / "pgn-formats/leading-whitespace.pgn"
    report, frame = chessmarro.prepare(path)
    games = re.findall(r"1\. .*", path.read_text())
    assert report["games"] == 4 and rows_of(frame) == [row for game in games for row in replayed(game)]


@pytest.mark.parametrize("name", GAME_TABLES)
def test_tables_of_games(chessmarro, find, name):
    column, count = GAME_TABLES[name]
    path = find(f"{name}.csv")
    report, frame = chessmarro.prepare(path)
    assert (report["games"], report["rejected"]) == (count, 0)
    assert rows_of(frame) == [row for game in pd.read_csv(path)[column] for row in replayed(game)]


def test_chesscom_games_has_three_variants_and_names_two(chessmarro, data):
    path = data / "kaggle/chesscom-games.csv"
    report, frame = chessmarro.prepare(path)
    assert (report["records"], report["reasons"]) == (167, {"illegal_move": 1, "variant": 2})
    games = pd.read_csv(path).drop([example["line"] - 2 for example in report["examples"]]).moves.dropna()
    assert rows_of(frame) == [row for game in games for row in replayed(game)]


def test_a_table_with_no_moves_is_refused(chessmarro, data):
    assert "no positions and no games" in chessmarro.fails(
        "prepare", data / "kaggle/datasnaek-no-moves.csv", "-o", "x"
    )


def test_openings(chessmarro, data):
    report, frame = chessmarro.prepare(data / "openings")
    games = pd.concat(pd.read_csv(path, sep="\t") for path in sorted((data / "openings").iterdir())).pgn
    assert report["games"] == 3_807 and rows_of(frame) == [row for game in games for row in replayed(game)]


@pytest.mark.parametrize(
    "name, count",
    [
        ("generated/puzzles.csv.zst", 3 * generated.PUZZLES),
        ("puzzles/lichess-puzzles.csv.zst", 20_001),
        ("puzzles/lichess-puzzles-mate2-mate3.csv.zst", 23_500),
        ("kaggle/puzzles-pandas-index.csv", 170),
    ],
)
def test_puzzles(chessmarro, find, name, count):
    report, frame = chessmarro.prepare(find(name))
    table, expected = pd.read_csv(find(name)), []
    assert (report["games"], report["rejected"]) == (count, 0)
    assert frame.move.tolist() == [move for line in table.Moves for move in line.split()[1::2]]
    for fen, line in zip(table.FEN[:500], table.Moves, strict=False):
        expected += replayed(f'[FEN "{fen}"]\n\n{line}')[1::2]
    assert rows_of(frame)[: len(expected)] == expected


def test_best_moves_in_lists(chessmarro, data):
    path = data / "kaggle/fen-bestmove.csv"
    # Its header comes again in mid-file, which pandas takes for a row.
    table = pd.read_csv(path).query("position != 'position'")
    expected = [(normal(fen), ast.literal_eval(moves)[0]) for fen, moves in table.to_numpy()]
    assert len(expected) == 2_255 and rows_of(chessmarro.prepare(path)[1]) == expected


@pytest.mark.parametrize(
    "name, count, per_pawn",
    [
        ("generated/evaluations", generated.POSITIONS, 100),
        ("kaggle/ronakbadhe-tactic_evals", 57, 100),
        ("kaggle/ronakbadhe-random_evals", 12, 100),
        ("kaggle/fen-eval-comment", 2_002, 1),
    ],
)
def test_evaluations(chessmarro, find, name, count, per_pawn):
    path = find(f"{name}.csv")
    table, (_, frame) = pd.read_csv(path, dtype=str), chessmarro.prepare(path)
    assert len(frame) == count and "White's side" in chessmarro.messages
    for (fen, text, *move), row in zip(table.to_numpy(), frame.itertuples(), strict=True):
        number = float(re.search(r"[-+]?[\d.]+", text)[0])
        for_white = (
            (1 if number > 0 else -1)
            if "#" in text
            else 2 / (1 + 2.718281828 ** (-0.368208 * number / per_pawn)) - 1
        )
        # One file gives a mated position the next game's evaluation; the board has the last word.
        expected = -1 if chess.Board(fen).is_checkmate() else for_white if " w " in fen else -for_white
        assert row.fen == normal(fen) and row.value == pytest.approx(expected, abs=1e-5)
        assert pd.isna(row.move) if not move or pd.isna(move[0]) else row.move == move[0]


def test_lichess_evaluation(chessmarro, data):
    path = data / "kaggle/lichess-eval.jsonl"
    record = json.loads(path.read_text())
    line = max(record["evals"], key=lambda search: search["depth"])["pvs"][0]["line"]
    assert rows_of(chessmarro.prepare(path)[1]) == [(normal(record["fen"]), line.split()[0])]


@pytest.mark.parametrize(
    "name, count",
    [("generated/best-moves", generated.POSITIONS), ("mates/wac", 300), ("mates/bratko-kopec", 24)],
)
def test_standard_epd(chessmarro, find, name, count):
    path = find(f"{name}.epd")
    _, frame = chessmarro.prepare(path)
    expected = [chess.Board.from_epd(line) for line in path.read_text().splitlines() if line]
    assert len(frame) == count and frame.fen.tolist() == [board.fen() for board, _ in expected]
    assert frame.best.fillna(frame.move).tolist() == [" ".join(map(str, told["bm"])) for _, told in expected]


@pytest.mark.parametrize(
    "name, count",
    [
        ("generated/mates", 2 * generated.PUZZLES),
        ("mates/matetrack", 6_554),
        ("mates/matetrackpv", 6_554),
        ("mates/mates2000", 2_000),
        ("mates/KRvK1000", 1_000),
    ],
)
def test_mates_that_python_chess_rejects(chessmarro, find, name, count):
    path = find(f"{name}.epd")
    _, frame = chessmarro.prepare(path)
    assert len(frame) == count
    for line, row in zip(path.read_text("latin-1").splitlines(), frame.itertuples(), strict=True):
        moves, first = int(re.search(r"bm #(-?\d+)", line)[1]), re.search(r"PV: (\w+)", line)
        assert row.fen == normal(line.split(" bm")[0])
        assert (row.value, row.plies_to_mate) == ((1, 2 * moves - 1) if moves > 0 else (-1, -2 * moves))
        assert row.move == first[1] if first else pd.isna(row.move)


def test_the_original_projects_scenarios(chessmarro, data):
    path = data / "chessmarro/chess_endgames.csv"
    report, frame = chessmarro.prepare(path)
    assert report["unlabelled"] == 139
    assert frame.fen.tolist() == [normal(fen) for fen in pd.read_csv(path, header=None)[0]]
    # One cell of the sheet's FEN column says "stop".
    report, sheet = chessmarro.prepare(data / "chessmarro/practical-endgames-sheet.csv")
    assert report["reasons"] == {"broken_fen": 1} and sheet.equals(frame)
