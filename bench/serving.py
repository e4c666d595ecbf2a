"""A class of thirty asking one server for moves."""

import http.client
import json
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import chess
import pyarrow.parquet as pq

from .data import ROUNDS, Setting
from .program import CHESSMARRO

CLIENTS, MOVES_EACH, NODES = 30, 3, 200


def _ask(port: int, path: str, body: object = None) -> bytes:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
    response = connection.getresponse()
    assert response.status == 200
    return response.read()


def _evaluated(port: int) -> int:
    return int(json.loads(_ask(port, "/api/v1/health"))["evaluated"])


def _round(port: int, fens: list[str]) -> tuple[float, list[float]]:
    """Evaluations a second, and the seconds that pages took meanwhile."""

    def move(fen: str) -> Any:
        return json.loads(_ask(port, "/api/v1/move", {"fen": fen, "nodes": NODES, "lines": 255}))

    before, start, waits = _evaluated(port), time.perf_counter(), []
    with ThreadPoolExecutor(CLIENTS) as pool:
        answers = [pool.submit(move, fen) for fen in fens]
        while not all(answer.done() for answer in answers):
            began = time.perf_counter()
            for path in ["/", "/app.js", "/api/v1/scenarios"]:
                _ask(port, path)
            waits.append(time.perf_counter() - began)
            time.sleep(0.1)
    rate = (_evaluated(port) - before) / (time.perf_counter() - start)
    for fen, answer in zip(fens, answers, strict=True):
        moves = {line["moves"][0] for line in answer.result()["lines"]}
        assert moves == {move.uci() for move in chess.Board(fen).legal_moves}
    return rate, waits


def serve(setting: Setting) -> None:
    fens = pq.ParquetFile(setting.dataset).read_row_group(0, ["fen"])["fen"].to_pylist()[::101]
    options = "--port", 0, "--device", "cpu", "--threads", setting.threads, "--json"
    command = [CHESSMARRO, "serve", setting.folder / "class", *options]
    rates, raws, waits, size = [], [], [], CLIENTS * MOVES_EACH
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            port = json.loads(server.stdout.readline())["port"]
            for number in range(ROUNDS):
                raw = setting.chessmarro("bench", "--backend", "native", "--batch", 256, "--time", "3s").json
                raws.append(raw["inference"][0]["positions_per_second"])
                rate, own = _round(port, fens[number * size :][:size])
                rates.append(rate)
                waits += own
        finally:
            server.terminate()
    rate, raw = statistics.median(rates), statistics.median(raws)
    print(
        f"serve, {CLIENTS} clients: {rate:,.0f} evaluations/s, which is {rate / raw:.1%} of the back end's {raw:,.0f}"
    )
    print(
        f"  a page and its data took {1e3 * statistics.median(waits):.0f} ms, and {1e3 * max(waits):.0f} at most"
    )
