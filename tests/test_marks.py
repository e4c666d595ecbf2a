"""That an exercise's marks are true, by python-chess, and stay so when it is corrected, merged or damaged."""

import io
import json
import random
import shutil
import subprocess
from functools import partial
from itertools import islice

import chess
import chess.engine
import pandas as pd
import pytest
from conftest import slow
from server import BACK_RANK, Server
from test_course import BLUNDERS, student

from bench.data import stockfish
from bench.program import ROOT

QUEENS_MATE = "7k/8/5K2/8/8/8/8/6Q1 w - - 0 1"
LUCENA = "1K1k4/1P6/8/8/8/8/r7/2R5 w - - 0 1", "Rd1+ Ke7 Rd4 Ra1 Kc7 Rc1+ Kb6 Rb1+ Kc6 Rc1+ Kb5 Rb1+ Rb4"
ROOKS_MATE = "6k1/5ppp/8/8/8/8/5PPP/1R4K1 w - - 0 1"
MATING_MEN = ["KQk", "KRk", "KRRk", "KQkp", "KQRk", "KRBk"]
ENDINGS = [*MATING_MEN, "KRNkp", "KQkr", "KPk", "KRPkr"]


@pytest.fixture
def server(chessmarro):
    with Server(chessmarro, "class") as server:
        yield server


def in_uci(fen, line):
    board = chess.Board(fen)
    return [board.push_san(move).uci() for move in line.split()]


def give(server, fen, line, **more):
    """Sets an exercise, and gives it to the class."""
    exercise = server.teacher("POST", "exercises", {"fen": fen, "line": line} | more)
    new = {"title": "-", "exercises": [exercise["id"]]}
    return exercise, server.teacher("POST", "assignments", new)["id"]


def mark(who, exercise, *moves):
    return who("POST", f"exercises/{exercise['id']}/attempts", {"moves": moves})["result"]


def after(board, move):
    later = board.copy(stack=False)
    later.push(move)
    return later


def is_lost(board, moves):
    """Whether the side to move is mated within so many of the other's moves."""
    if moves == 0 or not any(board.legal_moves):
        return board.is_checkmate()
    return all(any(keys(after(board, reply), moves)) for reply in board.legal_moves)


def keys(board, moves):
    return (move for move in board.legal_moves if is_lost(after(board, move), moves - 1))


def problems(rng):
    """By turns a mate in one, a mate in two, and an ending with a random line of three moves."""
    while True:
        for moves in [1, 2, 0]:
            while not (found := problem(rng, moves)):
                pass
            yield found


def problem(rng, moves):
    board, men = chess.Board(None), rng.choice(MATING_MEN if moves else ENDINGS)
    edge = rng.choice(list(chess.SquareSet(chess.BB_BACKRANKS)))
    near = [square for square in chess.SQUARES if chess.square_distance(square, edge) == 2]
    for man in men:
        square = edge if man == "k" else rng.choice(near if man == "K" else chess.SQUARES)
        board.set_piece_at(square, chess.Piece.from_symbol(man))
    if len(board.piece_map()) < len(men) or not board.is_valid() or (moves == 2 and any(keys(board, 1))):
        return None
    fen, line = board.fen(), []
    for ply in range(2 * (moves or 3) - 1):
        choices = list(keys(board, moves - ply // 2) if moves and ply % 2 == 0 else board.legal_moves)
        if not choices:
            return None
        board.push(rng.choice(choices))
        line.append(board.peek().uci())
    return (fen, line, moves) if board.is_checkmate() == bool(moves) else None


@pytest.mark.parametrize("count", [18, slow(1_000)])
def test_python_chess_confirms_every_mark_on_mates_and_endings(server, count):
    marks = []

    def check(exercise, board, played, line, moves):
        """Tries every move here, and goes on from each that is right."""
        for move in board.legal_moves:
            later, tried = after(board, move), [*played, move.uci()]
            result = mark(teacher, exercise, *tried)
            is_on_line = line[:1] == [move.uci()]
            is_right = is_lost(later, moves - 1) if moves else is_on_line or later.is_checkmate()
            is_done = later.is_checkmate() or (not moves and len(line) == 1)
            marks.append("wrong" if not is_right else "solved" if is_done else "right")
            assert result["mark"] == marks[-1], (exercise["fen"], tried)
            if result["mark"] == "right":
                later.push_uci(result["reply"])
                check(exercise, later, tried, line[2:] if is_on_line else [], max(0, moves - 1))

    for number, (fen, line, moves) in enumerate(islice(problems(random.Random(1)), count)):
        # One nickname may store only so many tries.
        if number % 10 == 0:
            browser = {"X-Browser-Key": f"{number:016}"}
            teacher = partial(server, key=server.token, nickname=f"teacher{number}", headers=browser)
            teacher("POST", "session/claim")
        exercise = teacher("POST", "exercises", {"fen": fen, "line": line})
        assert exercise["mate_in"] == (moves or None)
        check(exercise, chess.Board(fen), [], line, moves)
    print(len(marks), "marks;", marks.count("solved"), "solved")
    assert marks.count("solved") >= count


def test_a_mate_needs_a_mate_and_a_line_its_line(server):
    fox = student(server, "fox")
    mate, _ = give(server, QUEENS_MATE, ["g1g7"])
    assert mate["solution"]["also_right"] == [] and mark(fox, mate, "g1g2")["mark"] == "wrong"
    line = in_uci(*LUCENA)
    lucena, _ = give(server, LUCENA[0], line)
    marks = {move.uci(): mark(fox, lucena, move.uci())["mark"] for move in chess.Board(LUCENA[0]).legal_moves}
    assert marks.pop(line[0]) == "right" and set(marks.values()) == {"wrong"}
    assert mark(fox, lucena, *line[::2])["mark"] == "solved"

    # Only the first move of a mate in two is given, and the queen wins whatever she does.
    key, _ = give(server, "7k/8/8/6K1/8/8/8/1Q6 w - - 0 1", ["g5g6"])
    assert {"g5g6", *key["solution"]["also_right"]} == {
        move.uci() for move in keys(chess.Board(key["fen"]), 2)
    }

    # Too long to prove. The student takes another way, with Stockfish's help, and must still mate in time.
    board, played = chess.Board("8/8/1k6/7R/R7/8/8/4K3 w - - 0 1"), ["a4g4"]
    ladder, _ = give(server, board.fen(), in_uci(board.fen(), "Rf4 Kc6 Rf6+ Kd7 Rh7+ Ke8 Ra6 Kd8 Ra8#"))
    assert mark(fox, ladder, "h5h1")["mark"] == "wrong"
    with chess.engine.SimpleEngine.popen_uci(stockfish()) as engine:
        while (result := mark(fox, ladder, *played))["mark"] == "right":
            board.push_uci(played[-1]), board.push_uci(result["reply"])
            played.append(engine.play(board, chess.engine.Limit(mate=5 - len(played))).move.uci())
    board.push_uci(played[-1])
    assert result["mark"] == "solved" and board.is_checkmate() and len(played) <= 5


def test_the_teacher_removes_a_move_or_corrects_the_solution_and_the_marks_follow(server):
    fox, owl, wren = (student(server, name) for name in ["fox", "owl", "wren"])
    fen = "4k3/8/8/3q4/2P1P3/8/8/4K3 w - - 0 1"
    exercise, assignment = give(server, fen, ["c4d5"])
    assert exercise["solution"]["also_right"] == ["e4d5"]
    mark(fox, exercise, "e4d5"), mark(owl, exercise, "e1e2"), mark(owl, exercise, "c4d5")
    mark(wren, exercise, "e1f1"), wren("POST", f"exercises/{exercise['id']}/attempts", {"gives_up": True})

    def table(line, **more):
        server.teacher("POST", "exercises", {"fen": fen, "line": [line]} | more)
        rows = pd.read_csv(io.BytesIO(server.teacher("GET", f"assignments/{assignment}/csv")), dtype=str)
        assert set(rows["fen"]) == {fen} and set(rows["exercise_id"]) == {exercise["id"]}
        return [" ".join(row) for row in rows[["tries", "solved_at_try", "gave_up"]].fillna("-").values]

    first = ["1 1 false", "2 2 false", "1 - true"]
    assert table("c4d5", title="New words") == first
    assert table("c4d5", also_right=[]) == table("c4d5") == ["1 - false", *first[1:]]
    assert table("e1e2") == ["1 - false", "1 1 false", "1 - false"]
    assert table("c4d5") == first

    server.teacher("DELETE", f"exercises/{exercise['id']}")
    assert [item["solved"] for item in server.teacher("GET", "students")] == [0, 0, 0]


def test_an_import_reads_the_marks_and_changes_nothing_unasked(server):
    def imported(moves, title="Back rank", query=""):
        pgn = f'[Event "{title}"]\n[FEN "{ROOKS_MATE}"]\n\n{moves} *'
        report = server.teacher("POST", f"exercises/import{query}", pgn.encode())
        return report, [
            (item["title"], item["solution"]["line"]) for item in server.teacher("GET", "exercises")
        ]

    report, exercises = imported("1. h3? h6")
    assert exercises == [] and "no right move" in report["faults"][0]
    assert imported("1. h3? (1. Rb8#!)")[1] == [("Back rank", ["b1b8"])]
    report, exercises = imported("1. g3", "Luft")
    assert (report["other_solutions"], report["other_words"], exercises) == (1, 1, [("Back rank", ["b1b8"])])
    assert imported("1. g3", "Luft", "?replace=true")[1] == [("Back rank", ["g2g3"])]
    assert imported("1. Rb8#", "Luft", "?replace_words=true")[1] == [("Luft", ["g2g3"])]

    for title, query, kept in [
        ("A", "", "A"),
        ("B", "?replace=true", "A"),
        ("B", "?replace_words=true", "B"),
    ]:
        server.teacher("POST", f"import{query}", f"fen,title\n{BACK_RANK},{title}".encode())
        assert server("GET", "scenarios")[0]["title"] == kept


def test_exercises_come_in_the_assignments_order(server):
    ids = [give(server, fen, [move])[0]["id"] for fen, move in [(QUEENS_MATE, "g1g7"), (ROOKS_MATE, "b1b8")]]
    for order in [ids, ids[::-1]]:
        server.teacher("POST", "assignments", {"title": "-", "exercises": order})
        assert [item["id"] for item in student(server, "fox")("GET", "exercises")] == order


def test_two_clones_exercises_merge_in_git(chessmarro):
    def git(folder, *arguments):
        identity = "-c", "user.name=t", "-c", "user.email=t@example.org"
        subprocess.run(["git", *identity, *arguments], cwd=chessmarro.folder / folder, check=True)

    shutil.copytree(ROOT / "tests/stored/e1bd252/classroom", chessmarro.folder / "first")
    git("first", "init", "-b", "main"), git("first", "add", "exercises.json", "scenarios", "classroom.json")
    git("first", "commit", "-m", "-"), git(".", "clone", "first", "second")
    for folder, fen, move in [("first", QUEENS_MATE, "g1g7"), ("second", ROOKS_MATE, "b1b8")]:
        with Server(chessmarro, folder) as server:
            give(server, fen, [move]), give(server, LUCENA[0], in_uci(*LUCENA), title=folder)
        git(folder, "add", "-A"), git(folder, "commit", "-m", "-")
    git("first", "pull", "--no-rebase", "--no-edit", "../second")
    with Server(chessmarro, "first") as server:
        assert len(server.teacher("GET", "exercises")) == 4
        assert not server.teacher("GET", "session")["damaged_files"]


def test_the_second_releases_exercises_open_even_from_a_conflict(chessmarro):
    def line(name, fen, moves, also_right):
        exercise = {
            "id": name,
            "fen": fen,
            "last_move": None,
            "title": "",
            "themes": [],
            "hint": "",
            "line": moves,
        }
        exercise |= {
            "steps": (len(moves) + 1) // 2,
            "also_right": also_right,
            "played": None,
            "difficulty": 900,
        }
        return json.dumps({"version": 1, "content": [exercise]})

    ours, theirs = line("a", QUEENS_MATE, ["g1g7"], ["g1g2"]), line("b", LUCENA[0], in_uci(*LUCENA), ["c1c4"])
    chessmarro.write("class/exercises.json", f"<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> other\n")
    with Server(chessmarro, "class") as server:
        assert [item["solution"]["also_right"] for item in server.teacher("GET", "exercises")] == [[], []]
    assert not list((chessmarro.folder / "class").glob("exercises.json*"))


def test_the_class_starts_whichever_file_is_cut(chessmarro):
    whole = chessmarro.folder / "whole"
    with Server(chessmarro, whole) as server:
        exercise, _ = give(server, QUEENS_MATE, ["g1g7"])
        server.teacher("PUT", "settings", {"allows_accounts": True})
        server("POST", "scenarios", {"position": BACK_RANK}, nickname="mole")
        server.teacher("POST", "students", {"action": "rename", "nickname": "mole", "to": "vole"})
        fox = student(server, "fox")
        mark(fox, exercise, "g1g7"), fox("POST", "games", BLUNDERS.encode())
    files = [path.relative_to(whole) for path in whole.rglob("*.json*") if "findings" not in path.parts]
    files = [path for path in files if path.name != "classroom.json"]
    assert len(files) == 9
    for path in files:
        shutil.rmtree(chessmarro.folder / "class", ignore_errors=True)
        file = shutil.copytree(whole, chessmarro.folder / "class") / path
        cut = file.read_bytes()[:30]
        file.write_bytes(cut)
        with Server(chessmarro, "class") as server:
            (told,) = server.teacher("GET", "session")["damaged_files"]
            assert (
                told.startswith(f"{path}.damaged")
                and file.with_name(f"{file.name}.damaged").read_bytes() == cut
            )
            assert server("GET", "session")["damaged_files"] == []
            if path.name == "student.json":
                lost = server.teacher("GET", "students")[0]["nickname"]
                fox = student(server, "fox")
                server.teacher("POST", "students", {"action": "merge", "nickname": lost, "to": "fox"})
                assert fox("GET", "exercises")[0]["standing"]["solved_at"] == len(fox("GET", "games")) == 1
