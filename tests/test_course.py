"""Nicknames, exercises, assignments and imports, through the API."""

import io
import json
import subprocess
import sys
import time
import zipfile

import chess
import onnxruntime
import pandas as pd
import pytest
from accounts import Accounts
from conftest import START
from server import BACK_RANK, Server

from bench.program import ROOT

# Made up for these tests. The first has the opponent's move, and then a mate in two.
PUZZLES = """PuzzleId,FEN,Moves,Rating,Themes
mine1,1k6/8/2K5/8/8/8/8/7R b - - 0 1,b8a8 c6b6 a8b8 h1h8,900,mateIn2 short
mine2,4k3/r7/8/3N4/8/8/P7/4K3 b - - 0 1,a7a8 d5c7 e8d7 c7a8,1000,fork short
"""
BLUNDERS = '[White "fox"]\n[Black "hare"]\n\n1. e4 e5 2. Nf3 Qg5 3. a3 Qg6 *\n'


@pytest.fixture
def server(chessmarro):
    with Server(chessmarro, "class") as server:
        yield server


def student(server, nickname, browser=None):
    """Asks as a browser that has claimed the nickname."""
    headers = {"X-Browser-Key": f"{browser or nickname:_<16}"}

    def ask(*arguments, **options):
        return server(*arguments, nickname=nickname, headers=headers, **options)

    ask("POST", "session/claim")
    return ask


def wait_for(find):
    deadline = time.monotonic() + 120
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def assign(server, **options):
    server.teacher("POST", "import", PUZZLES.encode())
    ids = [item["id"] for item in server.teacher("GET", "exercises")]
    return ids, server.teacher("POST", "assignments", {"title": "=1+1", "exercises": ids} | options)["id"]


def test_a_nickname_is_its_first_browsers_until_the_teacher_says(server, chessmarro):
    scenario = "scenarios/" + server("POST", "scenarios", {"position": BACK_RANK})["id"]
    server("PUT", f"{scenario}/answer", {"move": "Ra2"}, nickname="Fox")
    assert server("PUT", f"{scenario}/answer", {"move": "Ra3"}, nickname="fox")["answered"] == 1
    fox = student(server, "FOX")
    assert (fox("GET", "session")["nickname"], fox("GET", scenario)["own"]) == ("Fox", "a1a3")
    for headers in [{}, {"X-Browser-Key": "another" * 3}]:
        for request in [
            ("PUT", f"{scenario}/answer", {"move": "Ra4"}),
            ("GET", scenario),
            ("GET", "profile"),
        ]:
            assert server(*request, nickname="fox", headers=headers, status=403)["code"] == "claimed"
    server("POST", "session/claim", nickname="fox", headers={"X-Browser-Key": "another" * 3}, status=403)

    def change(action, nickname, to="", **options):
        server.teacher("POST", "students", {"action": action, "nickname": nickname, "to": to}, **options)

    change("release", "Fox")
    fox("GET", "profile", status=403)
    fox = student(server, "fox", browser="phone")
    fox("POST", "games", BLUNDERS.encode())
    change("rename", "Fox", "vixen")
    assert (fox("GET", "session")["nickname"], fox("GET", scenario)["own"]) == ("vixen", "a1a3")
    lynx = student(server, "lynx")
    change("rename", "vixen", "Lynx", status=409)
    change("merge", "vixen", "lynx")
    assert lynx("GET", scenario)["own"] == "a1a3" and fox("GET", "session")["nickname"] == "lynx"
    assert [(item["nickname"], item["games"]) for item in server.teacher("GET", "students")] == [
        ("lynx", 1),
        ("owl", 0),
    ]
    change("erase", "lynx")
    lynx("GET", "profile", status=403)
    assert not list((chessmarro.folder / "class/.private/students").iterdir())
    files = [path for path in (chessmarro.folder / "class").rglob("*") if path.is_file()]
    assert not [path for path in files if b"lynx" in path.read_bytes() or b"vixen" in path.read_bytes()]


def test_a_puzzle_is_one_exercise_and_its_answer_is_kept_back(server, chessmarro):
    assert server.teacher("POST", "import?dry_run=true", PUZZLES.encode())["exercises"] == 2
    assert server.teacher("GET", "exercises") == []
    fox, lynx, mole = (student(server, name) for name in ["fox", "lynx", "mole"])
    (mate, fork), assignment = assign(server, students=["fox", "Lynx"])
    assert server("GET", "scenarios") == mole("GET", "exercises") == mole("GET", "assignments") == []
    mole("POST", f"exercises/{mate}/attempts", {"moves": ["c6b6"]}, status=404)
    shown = fox("GET", f"exercises/{mate}")
    assert (shown["title"], shown["themes"], shown["last_move"]) == ("mine1", ["mateIn2", "short"], "b8a8")

    def attempt(who, exercise, *moves):
        return who("POST", f"exercises/{exercise}/attempts", {"moves": moves})

    fox("POST", f"exercises/{fork}/attempts", {"gives_up": True}, status=422)
    wrong = attempt(fox, fork, "d5f4")
    assert wrong["result"]["mark"] == "wrong" and chess.Move.from_uci(wrong["result"]["refutation"][0])
    seen = json.dumps([wrong, fox("GET", "exercises"), attempt(fox, fork, "d5b4", "c7a8")])
    assert "d5c7" not in seen and "c7a8" not in seen and "c6b6" not in seen
    assert attempt(fox, fork, "d5c7")["result"] == {"mark": "right", "reply": "e8d7"}
    assert attempt(fox, fork, "d5c7", "c7a8")["exercise"]["solution"]["line"] == ["d5c7", "e8d7", "c7a8"]
    assert attempt(fox, mate, "c6c7")["result"] == {"mark": "right", "reply": "a8a7"}, "it mates as soon"
    assert attempt(fox, mate, "c6c7", "h1a1")["result"]["mark"] == "solved"
    attempt(lynx, mate, "h1h2")
    assert lynx("POST", f"exercises/{mate}/attempts", {"gives_up": True})["exercise"]["solution"]
    attempt(lynx, mate, "c6b6", "h1h8")

    marks = pd.read_csv(io.BytesIO(server.teacher("GET", f"assignments/{assignment}/csv"))).fillna(0)
    assert marks[["nickname", "tries", "solved_at_try"]].values.tolist() == [
        ["fox", 1, 1],
        ["fox", 3, 3],
        ["lynx", 1, 0],
        ["lynx", 0, 0],
    ]
    for path in [f"assignments/{assignment}", "profile?student=lynx", "profiles", "students", "invitation"]:
        fox("GET", path, status=403)

    # A day passes.
    server.process.kill()
    server.process.communicate()
    for path in (chessmarro.folder / "class").rglob("attempts.json"):
        file = json.loads(path.read_text())
        path.write_text(
            json.dumps(
                file | {"content": [item | {"time": item["time"] - 86_400_000} for item in file["content"]]}
            )
        )
    server.start()
    assert [(item["standing"]["is_back"], item["solution"] is None) for item in fox("GET", "exercises")] == [
        (False, False),
        (True, True),
    ]


def test_test_positions_and_the_teachers_own_count_any_move_as_good(server):
    suite = (
        '6k1/5ppp/8/8/8/8/8/RR2K3 w - - bm Ra8#; id "two rooks";\n4k3/8/8/3q4/2P1P3/8/8/4K3 w - - bm cxd5;\n'
    )
    assert server.teacher("POST", "exercises/import", suite.encode())["exercises"] == 2
    made = server.teacher("POST", "exercises", {"fen": START, "line": ["e2e4"], "themes": ["first move"]})
    rooks, queen, _ = exercises = server.teacher("GET", "exercises")
    assert (rooks["title"], made["themes"]) == ("two-rooks", ["first-move"])
    server.teacher("POST", "assignments", {"title": "all", "exercises": [item["id"] for item in exercises]})
    fox = student(server, "fox")
    for exercise, move, mark in [
        (rooks, "b1b8", "solved"),
        (queen, "e1e2", "wrong"),
        (made, "a2a3", "wrong"),
    ]:
        assert (
            fox("POST", f"exercises/{exercise['id']}/attempts", {"moves": [move]})["result"]["mark"] == mark
        )


def test_a_students_games_become_their_own_exercises(chessmarro):
    with Accounts(chessmarro) as accounts, Server(chessmarro, "class") as server:
        fox, hare = student(server, "fox"), student(server, "wren")
        assert hare("POST", "games", BLUNDERS.encode(), status=422)["code"] == "which_player"
        assert fox("POST", "games", BLUNDERS.encode())["added"] == 1
        assert fox("POST", "games", BLUNDERS.encode("utf-16"))["known"] == 1
        (exercise,) = wait_for(lambda: fox("GET", "exercises"))
        assert exercise["played"] == "a2a3" and "f3g5" not in json.dumps([exercise, fox("GET", "profile")])
        hare("GET", f"exercises/{exercise['id']}", status=404)
        assert (
            fox("POST", f"exercises/{exercise['id']}/attempts", {"moves": ["f3g5"]})["result"]["mark"]
            == "solved"
        )

        account = {"account": "lichess:@owl"}
        assert hare("PUT", "account", account, status=403)["code"] == "accounts_off" and not accounts.asked
        server.teacher("PUT", "settings", {"allows_accounts": True})
        hare("PUT", "account", {"account": f"http://127.0.0.1:{accounts.server_port}/"}, status=422)
        hare("PUT", "account", {"account": "chesscom:@nobody"})
        assert "no such account" in wait_for(lambda: hare("GET", "profile")["error"])
        hare("PUT", "account", account)
        wait_for(lambda: hare("GET", "profile")["profile"]["games"] == 50)
        assert [player["games"] for player in server.teacher("GET", "profiles")["players"]] == [50, 1]
        hare("DELETE", f"games/{hare('GET', 'games')[0]['id']}"), hare("PUT", "account", account)
        wait_for(lambda: not hare("GET", "profile")["is_fetching"])
        assert len(hare("GET", "games")) == 49


def test_a_game_counts_once_and_only_with_a_side(server):
    fox = student(server, "fox")

    def send(*games):
        return fox("POST", "games", "\n".join(games).encode())["added"]

    assert send(*(f'[Round "{number}"]\n{BLUNDERS}' for number in [1, 2, 3, 3])) == 3
    assert send(f'[Round "1"]\n{BLUNDERS}'.replace("e4", "e4 {[%clk 0:03:00]}")) == 0
    wait_for(lambda: fox("GET", "profile")["profile"]["games"] == 3)
    fox("DELETE", "games")
    assert fox("GET", "exercises") == [] and send(BLUNDERS.replace("hare", "Fox")) == 1
    (game,), profile = fox("GET", "games"), fox("GET", "profile")
    assert (game["side"], profile["games_with_no_side"], profile["waiting_games"]) == (None, 1, 0)
    fox("PUT", f"games/{game['id']}", {"side": "white"})
    assert wait_for(lambda: fox("GET", "exercises"))[0]["played"] == "a2a3"
    student(server, "owl")("DELETE", f"games/{game['id']}?student=fox", status=403)


def test_a_personal_code_brings_a_student_back(server):
    code = student(server, "fox")("GET", "session")["personal_code"]
    for given, status in [("", 403), ("WRONG", 403), (code.lower(), 200)]:
        headers = {"X-Browser-Key": "a second browser", "X-Personal-Code": given}
        server("POST", "session/claim", nickname="Fox", headers=headers, status=status)
    assert server("GET", "session", nickname="fox")["personal_code"] is None
    server("POST", "session/claim", nickname="#1", headers=headers, status=422)


def test_a_link_gives_its_position_or_is_called_a_link(server):
    for link in [
        "https://lichess.org/analysis/standard/6k1/5ppp/8/8/8/8/8/R3K3_w_Q_-_0_1?color=white",
        "https://www.chess.com/analysis?fen=6k1%2F5ppp%2F8%2F8%2F8%2F8%2F8%2FR3K3+w+Q+-+0+1&flip=false",
    ]:
        assert server("POST", "read-game", {"text": link})["fen"] == BACK_RANK
    for link in ["https://lichess.org/abcdefgh", "lichess.org/abcdefgh/black"]:
        assert "is a link" in server("POST", "read-game", {"text": link}, status=422)["error"]


@pytest.mark.slow
def test_a_student_joins_from_another_network_namespace(chessmarro):
    command = "unshare", "--map-root-user", "--net", sys.executable, ROOT / "tests/join_from_afar.py"
    said = subprocess.check_output([*command, chessmarro.path], cwd=chessmarro.folder, text=True, timeout=120)
    assert said.split() == ["http://10.9.0.1:8000", "401", "200"]


def finished(server, job):
    wait_for(lambda: server("GET", job)["state"] != "running")
    return server("GET", job)


def test_each_competition_is_its_own(server, chessmarro):
    server("PUT", "models/owl", (ROOT / "tests/stored/e1bd252/run/model.safetensors").read_bytes())
    openings = []
    for games in [4, 2, 2]:
        server.teacher("POST", "competition", {"players": ["owl", "level:1"], "games": games, "nodes": 1})
        assert len(finished(server, "competition")["games"]) == games
        openings.append(tuple(server("GET", "competition/games/0")["moves"][:12]))
    assert len(set(openings)) == 3

    server.teacher("POST", "competition", {"players": ["owl", "level:1"], "games": 2_000, "nodes": 1})
    wait_for(lambda: server("GET", "competition")["games"])
    server.teacher("DELETE", "competition"), server.teacher("DELETE", "models/owl")
    played = server("GET", "competition")["games"]
    server("PUT", "models/owl", server("GET", "models/starter/export/safetensors"))
    server.teacher("POST", "competition/continue")
    refused = finished(server, "competition")
    assert "not the one that it began with" in refused["error"] and refused["games"] == played
    assert len(list((chessmarro.folder / "class/competitions").iterdir())) == 4


def test_an_import_loses_and_replaces_nothing(server):
    table = "fen;move;themes;hint\n" + "".join(
        f"{BACK_RANK};{move};back rank, mate;Look up\n" for move in ["Ra8", "Ra2", "Ra8"]
    )
    assert server.teacher("POST", "import?dry_run=true", table.encode())["answers"] == 3
    assert server("GET", "scenarios") == []
    server.teacher("POST", "import", table.encode())
    assert server.teacher("POST", "import", table.encode())["unchanged"] == 3
    (shown,) = server("GET", "scenarios")
    assert (shown["answered"], shown["themes"], shown["comment"]) == (3, ["back-rank", "mate"], "Look up")

    scenario = f"scenarios/{shown['id']}"
    server("PUT", f"{scenario}/answer", {"move": "Ra3"})
    last_week = server.teacher("GET", "export/csv")
    server("PUT", f"{scenario}/answer", {"move": "Ra8"})
    assert (
        server.teacher("POST", "import", last_week)["conflicts"] == 1
        and server("GET", scenario)["own"] == "a1a8"
    )
    server.teacher("POST", "import?replace=true", last_week)
    assert server("GET", scenario)["own"] == "a1a3"

    words = {"title": "New", "themes": ["a, b"], "comment": ""}
    server("PUT", scenario, words, status=403)
    assert server.teacher("PUT", scenario, words)["themes"] == ["a", "b"]


def test_a_network_can_be_taken_home(server):
    onnx = server("GET", "models/starter/export/onnx")
    assert onnxruntime.InferenceSession(onnx).get_inputs()[0].name == "planes"
    site = zipfile.ZipFile(io.BytesIO(server("GET", "models/starter/export/site")))
    assert site.testzip() is None and {"index.html", "network.bin"} < set(site.namelist())
    for ending in ["safetensors", "pth"]:
        server("PUT", f"models/{ending}", server("GET", f"models/starter/export/{ending}"))
    server("GET", "models/starter/export/exe", status=404)
    server("GET", "models/classic/export/onnx", status=422)


def test_a_stopped_fine_tune_goes_on(server, chessmarro):
    scenario = "scenarios/" + server("POST", "scenarios", {"position": BACK_RANK})["id"]
    server("PUT", f"{scenario}/answer", {"move": "Ra2"})
    server.teacher("POST", "training/continue", status=404)
    server.teacher("POST", "training", {"name": "ours", "steps": 90})
    wait_for(lambda: server("GET", "training")["curve"])
    server("PUT", "models/Ours", b"any", status=409)

    def goes_on_from(curve):
        """It never shows less than it had, and gets further."""
        server.teacher("POST", "training/continue")
        while (status := server("GET", "training"))["curve"] == curve and status["state"] == "running":
            time.sleep(0.05)
        assert status["curve"][: len(curve)] == curve and status["state"] in ["running", "done"], status
        return status["curve"]

    server.teacher("DELETE", "training")
    server("PUT", f"{scenario}/answer", {"move": "Ra3"})
    curve = goes_on_from(server("GET", "training")["curve"])
    time.sleep(0.3)
    server.process.kill()
    server.process.communicate()
    server.start()
    status = server("GET", "training")
    assert status["state"] == "stopped" and status["curve"][: len(curve)] == curve
    goes_on_from(status["curve"])
    assert finished(server, "training")["state"] == "done" and "ours" in json.dumps(server("GET", "models"))
