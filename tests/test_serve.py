"""The HTTP API, and what a classroom keeps."""

import http.client
import io
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import chess
import chess.pgn
import pandas as pd
import pytest
from conftest import START, TEST_GAMES, slow
from server import BACK_RANK, Server

from bench.program import ROOT

NASTY = '=1+1 "<img src=x>" \\ ñ'


@pytest.fixture
def server(chessmarro):
    with Server(chessmarro, "class") as server:
        yield server


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def add(server, fen=BACK_RANK, **about):
    return "scenarios/" + server("POST", "scenarios", {"position": fen, **about})["id"]


def test_the_original_projects_clients_work_from_another_origin(chessmarro):
    elsewhere = {"Origin": "https://school.example", "Sec-Fetch-Site": "cross-site"}
    with Server(chessmarro) as server:
        asked = server.raw(
            "OPTIONS", "/predict", headers=elsewhere | {"Access-Control-Request-Method": "POST"}
        )
        assert asked.status == 204 and "content-type" in asked.getheader("access-control-allow-headers")
        answer = server(
            "POST", "/predict", {"fen": START, "simulations": 60, "mcts_tree": True}, headers=elsewhere
        )
        visits = [count for _, count in answer["alternatives"]]
        assert (
            answer["alternatives"][0] == [answer["move"], answer["visits"]] and visits == sorted(visits)[::-1]
        )
        node = answer["mcts_tree"]
        assert (
            len(visits) == 6
            and sum(child["visits"] for child in node["children"]) == 60
            and node["n_children"] == 20
        )
        for _ in range(3):
            node = node["children"][0]
        assert set(node) == {"move", "value", "visits", "n_children", "children"} and node["children"] == []
        assert server("POST", "/predict", {"fen": "7k/6Q1/6K1/8/8/8/8/8 b - - 0 0"}) == {
            "move": None,
            "visits": 0,
            "alternatives": [],
        }
        refused = server.raw("POST", "/predict", {"fen": "8/8 w"}, headers=elsewhere)
        assert refused.status == 422 and refused.getheader("access-control-allow-origin") == "*"
        assert "folder" in server("GET", "scenarios", status=404)["error"]


def test_moves_and_evaluations_are_those_of_the_command_line(server, chessmarro):
    expected = chessmarro("predict", "starter", START)
    first, mate = server("POST", "evaluate", {"fens": [START, BACK_RANK]})
    assert {item["move"]: item["share"] for item in first["policy"]} == pytest.approx(
        expected["policy"], abs=1e-4
    )
    assert mate["policy"][0]["san"] == "Ra8#"
    assert server("POST", "planes", {"text": START}) == chessmarro("encode", START)["planes"]
    for model in ["starter", "classic"]:
        answer = server("POST", "move", {"moves": ["f2f3", "e7e5", "g2g4"], "model": model, "level": 1})
        assert (answer["move"], answer["lines"][0]["mate"]) == ("d8h4", 1)
    assert (
        server("POST", "move", {"moves": ["g1f3", "g8f6", "f3g1", "f6g8"] * 2, "nodes": 1})["ending"]
        == "repetition"
    )


def test_limits_are_refused_and_a_search_ends_with_its_client(server):
    for path, body, status in [
        ("move", {"nodes": 20_001}, 422),
        ("move", {"model": "../../class/classroom.json"}, 404),
        ("move", {"moves": ["e2e5"]}, 422),
        ("move", {"node": 5}, 422),
        ("/predict", {"fen": START, "simulations": 1e12}, 422),
        ("evaluate", {"fens": [START] * 257}, 422),
        ("evaluate", b"[" * 60_000, 422),
    ]:
        assert server("POST", path, body, status=status)["error"]
    for method, path in [("POST", "move"), ("PUT", "models/large")]:
        server(method, path, b"", headers={"Content-Length": str(1 << 30)}, status=413)
    waiting = [server.send("POST", "move", {"nodes": 20_000}) for _ in range(128)]
    wait_for(lambda: server("GET", "health")["searches"] == 128)
    assert server.raw("POST", "move", {}).getheader("retry-after") and server.raw("GET", "/").status == 200
    for connection in waiting:
        connection.close()
    wait_for(lambda: server("GET", "health")["searches"] == 0)
    assert server("GET", "health")["evaluated"] < 10_000


def test_who_may_do_what(server, chessmarro):
    scenario = add(server)
    strangers = [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": f"rebound.example:{server.port}"},
        {"X-Forwarded-For": "192.0.2.1"},
    ]
    server("PUT", "models/ours", (ROOT / "model/starter.safetensors").read_bytes())
    for headers in strangers:
        for method, path in [
            ("GET", "scenarios"),
            ("PUT", f"{scenario}/answer"),
            ("GET", "models"),
            ("GET", "competition"),
        ]:
            response = server.raw(method, path, {"move": "Ra8"}, headers=headers)
            assert response.status == 401 and not response.getheader("access-control-allow-origin")
        server("POST", "move", {"model": "ours", "nodes": 1}, headers=headers, status=404)
    server("GET", "scenarios", key=server.token, headers=strangers[0], status=401)
    assert server("GET", "scenarios", key=server.code.lower(), headers=strangers[3])
    for route in [
        "POST training",
        "DELETE training",
        "POST competition",
        "POST import",
        "GET export/csv",
        "DELETE models/ours",
        f"DELETE {scenario}",
    ]:
        server(*route.split(), {}, key=server.code, status=403)
    assert (
        server("GET", "session")["class_code"] is None
        and server.teacher("GET", "session")["class_code"] == server.code
    )
    assert "another process" in chessmarro.fails("serve", "class", "--port", 0)
    assert (chessmarro.folder / "class/.private/keys.json").stat().st_mode & 0o077 == 0


def test_answers_become_a_soft_target(server, chessmarro):
    scenario, after = add(server, themes=["mate, rook"]), "R5k1/5ppp/8/8/8/8/8/4K3 b - - 1 1"
    add(server, "1. e4 e5 2. Cf3")
    assert server("GET", scenario)["proposals"] is None
    for nickname, move in [
        ("owl", "O-O-O"),
        ("owl", "Ra8#"),
        ("fox", "a1a8"),
        ("lynx", after),
        ("mole", "Ta7"),
    ]:
        shown = server("PUT", f"{scenario}/answer", {"move": move}, nickname=nickname)
    assert [(item["move"], len(item["votes"])) for item in shown["proposals"]] == [("a1a8", 3), ("a1a7", 1)]
    assert "cannot be played" in server("PUT", f"{scenario}/answer", {"move": "Rf2"}, status=422)["error"]
    for language, move in [(None, "a1d1"), ("en", "a1d1"), ("es", "e1d1")]:
        assert server("POST", "read-move", {"fen": BACK_RANK, "text": "Rd1", "language": language}) == move
    assert [
        len(server("GET", f"scenarios?{query}")) for query in ["theme=ROOK", "author=owl", "author=fox"]
    ] == [1, 2, 0]
    report, rows = chessmarro.prepare("class")
    assert list(rows["policy"].dropna()) == ["a1a8:0.75 a1a7:0.25"] and report["unlabelled"] == 1
    file = chessmarro.folder / f"class/{scenario}.jsonl"
    file.write_text(file.read_text() + "<<<<<<< HEAD\n")
    assert f"{file.name}: line 6" in chessmarro.fails("prepare", "class", "-o", "again.parquet")


def test_two_copies_merge_in_git(server, chessmarro):
    def git(*arguments):
        identity = "-c", "user.name=t", "-c", "user.email=t@example.org"
        return subprocess.check_output(
            ["git", *identity, *arguments], cwd=chessmarro.folder / "class", text=True
        )

    scenario = add(server)
    git("init", "-b", "first"), git("add", "."), git("commit", "-m", "-"), git("branch", "second")
    assert ".private" not in git("ls-files")
    for branch in ["second", "first"]:
        git("checkout", "-q", branch)
        server("PUT", f"{scenario}/answer", {"move": "Ra8"}, nickname=branch)
        git("commit", "-am", "-")
    git("merge", "second", "-m", "-")
    assert server("PUT", f"{scenario}/answer", {"move": "Ra7"})["answered"] == 3


@pytest.mark.parametrize("kind", ["csv", "pgn"])
def test_exports_stay_text_and_come_back_whole(server, kind):
    scenarios = [add(server, title=NASTY, comment=f"[{NASTY}]", themes=["a b"]), add(server, START)]
    for scenario, move in zip(scenarios, ["Rd1", "e4"], strict=True):
        server("PUT", f"{scenario}/answer", {"move": move, "comment": NASTY}, nickname=NASTY)
    before, exported = (
        [server.teacher("GET", item) for item in scenarios],
        server.teacher("GET", f"export/{kind}"),
    )
    if kind == "csv":
        assert f"'{NASTY}" in list(pd.read_csv(io.BytesIO(exported))["author"])
    else:
        source = io.StringIO(exported.decode())
        assert [game.errors for game in iter(lambda: chess.pgn.read_game(source), None)] == [[]] * 4
    for scenario in scenarios:
        server.teacher("DELETE", scenario)
    assert server.teacher("POST", "import", exported) == {"scenarios": 2, "answers": 2, "faults": []}
    assert [server.teacher("GET", item) for item in scenarios] == before


@pytest.mark.parametrize("kind", ["csv", "pgn"])
def test_nicknames_that_look_like_no_value_come_back(server, kind):
    scenario = add(server)
    for nickname in ["Nan", "NA", "None", "null", "-", "?"]:
        server("PUT", f"{scenario}/answer", {"move": "Ra8"}, nickname=nickname)
    before, exported = server.teacher("GET", scenario), server.teacher("GET", f"export/{kind}")
    server.teacher("DELETE", scenario)
    server.teacher("POST", "import", exported)
    assert server.teacher("GET", scenario) == before


@pytest.mark.parametrize("kind", ["csv", "pgn"])
def test_a_large_classroom_imports_its_own_export(server, chessmarro, kind):
    positions = chessmarro.prepare(TEST_GAMES, "--dedupe", "--limit", 2_000)[1][["fen", "move"]][:700]
    answers = positions.merge(pd.Series([f"s{number}" for number in range(30)], name="author"), how="cross")
    whole = {"scenarios": 700, "answers": 21_000, "faults": []}
    assert server.teacher("POST", "import", answers.assign(comment="x" * 200).to_csv().encode()) == whole
    exported = server.teacher("GET", f"export/{kind}")
    with Server(chessmarro, "other") as other:
        assert other.teacher("POST", "import", exported) == whole
        assert other.teacher("GET", f"export/{kind}") == exported


@pytest.mark.slow
def test_an_idle_connection_is_closed(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as idle:
        assert idle.recv(1) == b""


def test_files_are_imported_as_people_save_them(server):
    sheet = f"Finales\r\n\r\nPosición;Jugada;Título\r\n{BACK_RANK};Ta8;Pasillo\r\n{START};e5;Mal\r\n".encode(
        "cp1252"
    )
    report = server.teacher("POST", "import", sheet)
    assert (report["scenarios"], report["answers"], len(report["faults"])) == (1, 1, 1) and "e5" in report[
        "faults"
    ][0]
    assert server("GET", "scenarios")[0]["title"] == "Pasillo"
    games = "1. f3 e5 2. g4 Qh4# 0-1\n\n1. e4 Ke7 *".encode("utf-16")
    report = server.teacher("POST", "import", games)
    assert (report["scenarios"], report["answers"]) == (1, 1) and "game 2" in report["faults"][0]
    for unreadable in [b"\x00\x01\x02", b"white,moves\nowl,e4 e5 Nf3\n"]:
        server.teacher("POST", "import", unreadable, status=422)


def test_a_broken_model_is_an_error_and_never_swapped(server, chessmarro, run):
    server("PUT", "models/owl", b"no model", status=422)
    for name in ["..%2Fescape", "-flag", "a.b"]:
        server("PUT", f"models/{name}", (run / "model.safetensors").read_bytes(), status=422)
    server("PUT", "models/owl", (run / "model.safetensors").read_bytes())
    server("PUT", "models/OWL", (run / "model.safetensors").read_bytes(), status=409)
    assert server("POST", "move", {"model": "owl", "nodes": 5, "elo": 900})["move"]
    chessmarro.write("class/models/owl.safetensors", "overwritten")
    listed = {item["name"]: item["error"] for item in server("GET", "models")}
    assert (
        listed["starter"] is None
        and "cannot be loaded" in listed["owl"]
        and str(chessmarro.folder) not in listed["owl"]
    )
    server("POST", "move", {"model": "owl"}, status=422)
    server.teacher("POST", "competition", {"players": ["owl", "starter"], "games": 2}, status=422)
    assert "missing" in chessmarro.fails("serve", "--model", "missing", "--port", 0)


def test_sixty_clients_lose_no_acknowledged_answer_to_kills(server):
    scenarios = [add(server, f"1. {move}") for move in ["e4", "d4", "c4", "a3", "h3", "Nf3"]]
    acknowledged, interrupted = [], []

    def client(number):
        for scenario in scenarios:
            while True:
                try:
                    server("PUT", f"{scenario}/answer", {"move": "e6"}, nickname=f"s{number}")
                    break
                except (OSError, http.client.HTTPException):
                    interrupted.append(number)
                    time.sleep(0.3)
            acknowledged.append((scenario, f"s{number}"))

    with ThreadPoolExecutor(60) as pool:
        clients = [pool.submit(client, number) for number in range(60)]
        for count in [40, 130, 220]:
            wait_for(lambda count=count: len(acknowledged) >= count)
            server.process.kill()
            server.process.communicate()
            server.start()
    [done.result() for done in clients]
    kept = {
        (item, vote["author"])
        for item in scenarios
        for vote in server.teacher("GET", item)["proposals"][0]["votes"]
    }
    assert interrupted and len(acknowledged) == 360 and kept == set(acknowledged)


@pytest.mark.parametrize("phases, examples", [("examples,fuzzing", 3), slow("examples,coverage,fuzzing", 15)])
def test_schemathesis_finds_no_server_error(server, chessmarro, phases, examples):
    add(server)
    headers = "-H", f"Authorization: Bearer {server.token}", "-H", "X-Nickname: tester"
    headers += "-H", f"X-Browser-Key: {'k' * 16}"
    server("POST", "session/claim", key=server.token, nickname="tester", headers={"X-Browser-Key": "k" * 16})
    checks = (
        "--checks",
        "not_a_server_error,response_schema_conformance",
        "--seed",
        "1",
        "--max-examples",
        str(examples),
    )
    command = (
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{server.url}/api/v1/openapi.json",
        *headers,
        *checks,
    )
    done = subprocess.run(
        [*command, "--phases", phases],
        cwd=chessmarro.folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0 and "passed" in done.stdout, done.stdout[-6000:] + done.stderr
