import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from bench.program import CHESSMARRO, ROOT

pytest_plugins = ["browser"]

SAMPLE = ROOT / "sample/games.pgn.zst"
TEST_GAMES = ROOT / "sample/test-games.pgn.zst"
START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"


def settings(*pairs):
    return [word for pair in pairs for word in ["--set", pair]]


class Program:
    """The real binary, run in a scratch folder with no environment but what a test gives it."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {"HOME": str(folder)}

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        return subprocess.Popen(
            [CHESSMARRO, *map(str, arguments)], cwd=self.folder, env=self.environment, **pipes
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


@pytest.fixture(scope="session")
def data():
    """Real games and tables, which the repository does not hold."""
    folder = Path(os.environ.get("CHESSMARRO_DATA", "data")).resolve()
    if not folder.is_dir():
        assert not os.environ.get("CHESSMARRO_NEEDS_DATA"), f"{folder} is missing"
        pytest.skip(f"no real data: {folder} is missing; set CHESSMARRO_DATA")
    return folder


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("dataset"))
    program.prepare(SAMPLE)
    return program.folder / "out.parquet"


@pytest.fixture(scope="session")
def run(tmp_path_factory, dataset):
    """A briefly trained run, with the optional parts so that every kind of operation is in it."""
    program = Program(tmp_path_factory.mktemp("run"))
    parts = "gate_channels=4", "attention_heads=2", "board_channels=16", "outcomes=true", "rating=1500"
    summary = program("train", dataset, "-o", "run", "--config", "tiny", "--steps", 200, *settings(*parts))
    program.write("summary.json", json.dumps(summary))
    return program.folder / "run"
