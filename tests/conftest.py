import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import generated
import pandas as pd
import pytest
from filelock import FileLock

from bench.program import CHESSMARRO, ROOT, settings

pytest_plugins = ["browser"]

SAMPLE = ROOT / "sample/games.pgn.zst"
TEST_GAMES = ROOT / "sample/test-games.pgn.zst"
START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
# A long file that started last would leave the other workers idle.
LONGEST_FIRST = [
    "install",
    "manual",
    "train",
    "held_out",
    "card",
    "settings",
    "site",
    "term",
    "pages",
    "games",
    "ranks",
    "original",
    "own_networks",
    "context",
    "publish",
    "eval",
    "serve",
    "export",
    "review",
]

# OpenMP's threads spin while they wait, which takes the cores from the other workers.
THREADS = {}
if WORKERS := int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "0")):
    THREADS = {"OMP_NUM_THREADS": str(max(1, os.cpu_count() // WORKERS)), "OMP_WAIT_POLICY": "PASSIVE"}
os.environ |= THREADS


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


def slow(*values):
    """A case of a parametrised test that only `make test-full` runs."""
    return pytest.param(*values, marks=pytest.mark.slow)


def limited(kind, most):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(kind, (most, most))

    return limit


class Program:
    """The real binary, run in a scratch folder with no environment but what a test gives it."""

    def __init__(self, folder, path=CHESSMARRO):
        self.folder = folder
        self.path = path
        self.environment = {"HOME": str(folder)} | THREADS

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen(
            [self.path, *map(str, arguments)], cwd=self.folder, env=self.environment, **pipes
        )

    def run(self, *arguments, status=0, **options):
        with self.start(*arguments, **options) as process:
            try:
                output, self.messages = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == status and "panicked" not in self.messages, self.messages
        return output

    def __call__(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options))

    def fails(self, *arguments, status=1):
        self.run(*arguments, status=status)
        return self.messages

    def prepare(self, *arguments, **options):
        report = self("prepare", *arguments, "-o", "out.parquet", "--force", **options)
        return report, pd.read_parquet(self.folder / "out.parquet")

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())


@pytest.fixture
def chessmarro(tmp_path):
    return Program(tmp_path)


def outside_folder(variable, default):
    """A folder that the repository does not hold. The test is skipped where it is missing."""
    folder = Path(os.environ.get(variable) or ROOT / default).resolve()
    if not folder.is_dir():
        assert not os.environ.get("CHESSMARRO_NEEDS_DATA"), f"{folder} is missing"
        pytest.skip(f"{folder} is missing; set {variable}")
    return folder


@pytest.fixture(scope="session")
def data():
    """Real games and tables."""
    return outside_folder("CHESSMARRO_DATA", "../shared/data")


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """Gives the folder that `build(program)` has filled. All workers share it, so tests only read it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if WORKERS else root

    def build_once(name, build):
        folder = root / f"shared-{name}"
        done = folder.with_suffix(".done")
        with FileLock(folder.with_suffix(".lock")):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(Program(folder))
                done.touch()
        return folder

    return build_once


@pytest.fixture
def find(request, build_once):
    """Gives the path of a file of real data, or of one that generated.py writes if it is `generated/NAME`."""

    def find(name):
        if name.startswith("generated/"):
            folder = build_once("generated", lambda program: generated.write_all(program.folder))
            return folder / name.removeprefix("generated/")
        return request.getfixturevalue("data") / name

    return find


@pytest.fixture(scope="session")
def dataset(build_once):
    return build_once("dataset", lambda program: program.prepare(SAMPLE)) / "out.parquet"


@pytest.fixture(scope="session")
def run(build_once, dataset):
    """A briefly trained run, with the optional parts so that every kind of operation is in it."""
    parts = "gate_channels=4", "attention_heads=2", "board_channels=16", "outcomes=true", "rating=1500"
    parts += "features=112", "line_channels=64"
    command = "train", dataset, "-o", "run", "--config", "tiny", "--steps", 200, *settings(*parts)
    return (
        build_once("run", lambda program: program.write("summary.json", json.dumps(program(*command))))
        / "run"
    )
