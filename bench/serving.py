"""One server under a whole class."""

import http.client
import json
import resource
import socket
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import chess
import pyarrow.parquet as pq

from .data import ROUNDS, Setting
from .program import CHESSMARRO, serving, settings

CLIENTS, MOVES_EACH, NODES = 30, 3, 200
IDLE_CONNECTIONS, UPLOADS, LARGE_CLASS = 1_000, 4, 60


@contextmanager
def _server(setting: Setting, folder: str) -> Iterator[tuple[int, int]]:
    """Gives its port and its process's number."""
    options = "--device", "cpu", "--threads", setting.threads
    with serving(CHESSMARRO, setting.folder / folder, *options) as (facts, process):
        yield facts["port"], process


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
    rates, raws, waits, size = [], [], [], CLIENTS * MOVES_EACH
    with _server(setting, "class") as (port, _):
        for number in range(ROUNDS):
            raw = setting.chessmarro("bench", "--backend", "native", "--batch", 256, "--time", "3s").json
            raws.append(raw["inference"][0]["positions_per_second"])
            rate, round_waits = _round(port, fens[number * size :][:size])
            rates.append(rate)
            waits += round_waits
    rate, raw = statistics.median(rates), statistics.median(raws)
    print(
        f"serve, {CLIENTS} clients: {rate:,.0f} evaluations/s, which is {rate / raw:.1%} of the back end's {raw:,.0f}"
    )
    print(
        f"  a page and its data took {1e3 * statistics.median(waits):.0f} ms, and {1e3 * max(waits):.0f} at most"
    )


def _upload(port: int, name: str, model: Path) -> None:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("PUT", f"/api/v1/models/{name}", model.read_bytes(), {"X-Nickname": name})
    response = connection.getresponse()
    assert response.status < 300, response.read()


def crowd(setting: Setting) -> None:
    """The server's memory with idle connections, the largest uploads and a large class all at once."""
    shape = settings("blocks=27", "channels=256", "batch_size=2", "snapshots=0", "optimizer.kind=adamw")
    run = setting.folder / "largest"
    setting.chessmarro(
        "train", setting.games, "--limit", 10, "-o", run, "--steps", 1, "--config", "small", *shape
    )
    model = run / "model.safetensors"
    fens = pq.ParquetFile(setting.dataset).read_row_group(0, ["fen"])["fen"].to_pylist()[::101]
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with _server(setting, "crowd") as (port, process), ExitStack() as idle:
        for _ in range(IDLE_CONNECTIONS):
            idle.enter_context(socket.create_connection(("127.0.0.1", port)))
        start = time.perf_counter()
        with ThreadPoolExecutor(UPLOADS + LARGE_CLASS) as pool:
            uploads = [pool.submit(_upload, port, f"model{number}", model) for number in range(UPLOADS)]
            bodies = [{"fen": fen, "nodes": NODES} for fen in fens[:LARGE_CLASS]]
            answers = list(pool.map(lambda body: json.loads(_ask(port, "/api/v1/move", body)), bodies))
            seconds = time.perf_counter() - start
            for upload in uploads:
                upload.result()
        assert all(answer["move"] for answer in answers)
        kilobytes = int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0])
    print(
        f"{IDLE_CONNECTIONS:,} idle connections and {UPLOADS} uploads of {model.stat().st_size / 1e6:.0f} MB:"
        f" {kilobytes * 1024 / 1e6:.0f} MB at the peak; {LARGE_CLASS} moves of {NODES} nodes in {seconds:.1f} s"
    )
