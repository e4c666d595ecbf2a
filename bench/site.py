"""A published site in Chromium: its network beside onnxruntime-web, a review, and its size."""

import gzip
import shutil
import statistics
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import chess.pgn
from playwright.sync_api import Page, sync_playwright

from .data import Setting
from .program import ROOT, compare
from .reviewing import games_in

ROUNDS = 5
POSITIONS = 200
PEER_FILES = ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"]
# Ours goes from a FEN and moves, through its worker, to named moves. No position comes twice, or it would be cached.
OURS = """async (places) => {
    const start = performance.now();
    for (const [fen, moves] of places) await chessmarro.evaluate(fen, moves);
    return (1000 * places.length) / (performance.now() - start);
}"""
# The peer gets its planes ready, on the page's own thread, and has no further inputs to read.
PEER = """async (count) => {
    const ort = await import("./peer/ort.wasm.min.mjs");
    ort.env.wasm.numThreads = 1;
    window.session ??= await ort.InferenceSession.create("peer/starter.onnx", { graphOptimizationLevel: "all" });
    const planes = new ort.Tensor("float32", new Float32Array(77 * 64).map((_, cell) => cell % 23 === 0), [1, 77, 8, 8]);
    const start = performance.now();
    for (let done = 0; done < count; done++) await session.run({ planes });
    return (1000 * count) / (performance.now() - start);
}"""
# The longest that a click took to show, while the page's own review was running.
REVIEW = """async () => {
    const [start, waits] = [performance.now(), []];
    while (!document.querySelector(".graph")) {
        const clicked = performance.now();
        document.querySelectorAll(".steps button")[waits.length % 2 ? 1 : 2].click();
        await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
        waits.push(performance.now() - clicked);
        await new Promise((done) => setTimeout(done, 250));
    }
    return [(performance.now() - start) / 1000, Math.max(...waits)];
}"""


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """The address of a plain file server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def places_in(games: Iterator[chess.pgn.Game], first_ply: int) -> Iterator[tuple[str, list[str]]]:
    """Each position that has a move after it, as its game's first FEN and the moves since."""
    for game in games:
        moves = [move.uci() for move in game.mainline_moves()]
        yield from ((game.board().fen(), moves[:ply]) for ply in range(first_ply, len(moves)))


def _speed(setting: Setting, page: Page) -> None:
    places = places_in(games_in(setting.games), first_ply=16)
    ours, peer = [], []
    # The first round warms both up.
    for _ in range(1 + ROUNDS):
        ours.append(page.evaluate(OURS, [next(places) for _ in range(POSITIONS)]))
        peer.append(page.evaluate(PEER, POSITIONS))
    compare("starter at batch 1", statistics.median(ours[1:]), "onnxruntime-web", statistics.median(peer[1:]))


def site(setting: Setting) -> None:
    folder = setting.folder / "site"
    files = setting.chessmarro("publish", "starter", "--site", folder, "--force").json["files"]
    size = sum(len(gzip.compress((folder / name).read_bytes())) for name in files if name != "network.bin")
    print(f"the site without its network: {size / 1e6:.2f} MB with gzip", flush=True)
    (folder / "peer").mkdir(exist_ok=True)
    setting.chessmarro("export", "starter", "-o", folder / "peer/starter.onnx", "--force")
    for name in PEER_FILES:
        shutil.copy(ROOT / "web/ui/node_modules/onnxruntime-web/dist" / name, folder / "peer")
    game = next(game for game in games_in(setting.games) if game.end().ply() == 80)
    with served(folder) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}#/review")
        page.get_by_text("What would others play?").click()
        page.get_by_label("FEN or PGN").fill(str(game))
        page.get_by_role("button", name="Load").click()
        seconds, wait = page.evaluate(REVIEW)
        print(
            f"review of 40 moves: {seconds:.1f} s; a click meanwhile shows within {wait:.0f} ms", flush=True
        )
        _speed(setting, page)
