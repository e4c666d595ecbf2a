"""Has a release's program write a small file of each stored format, with its own answers beside them.

Usage: PYTHONPATH=. python tests/write_stored.py PROGRAM tests/stored/COMMIT
"""

import json
import shutil
import sys
from pathlib import Path

from conftest import TEST_GAMES, Program
from server import Server

from bench.program import settings

MATE = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"
SMALL = (
    "--config",
    "tiny",
    *settings("blocks=1", "channels=8", "model.rating=1500", "batch_size=16", "snapshots=0"),
)


def write(program):
    program("prepare", TEST_GAMES, "--limit", 400, "-o", "games.parquet")
    program("train", "games.parquet", "-o", "run", *SMALL, "--steps", 20)
    program("export", "run", "-o", "network.onnx")
    program("tournament", "run", "level:1", "--games", 2, "--nodes", 2, "-o", "cup")
    program.write("prediction.json", json.dumps(program("predict", "run", MATE)))
    with Server(program, "classroom") as server:
        scenario = server("POST", "scenarios", {"position": MATE, "title": "Back rank"})
        server("PUT", f"scenarios/{scenario['id']}/answer", {"move": "Ra8"})
        if "/api/v1/exercises" in server("GET", "openapi.json")["paths"]:
            exercise = server.teacher("POST", "exercises", {"fen": MATE, "line": ["a1a8"], "title": "Mate"})
            server.teacher("POST", "assignments", {"title": "First", "exercises": [exercise["id"]]})
            browser = {"X-Browser-Key": "a browser's own key"}
            server("POST", "session/claim", headers=browser)
            server("POST", f"exercises/{exercise['id']}/attempts", {"moves": ["a1a8"]}, headers=browser)
    # Git is to take the classroom's private files too, but not its keys.
    for pattern in ["*/*.html", "run/events*", "classroom/**/.gitignore", "classroom/**/keys.json"]:
        for file in program.folder.glob(pattern):
            file.unlink()


if __name__ == "__main__":
    path, folder = (Path(argument).absolute() for argument in sys.argv[1:])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    write(Program(folder, path))
