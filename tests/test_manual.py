"""Follows every link of the manual, and runs its commands, with the installed wheel and against mocks."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
import zstandard
from accounts import Accounts
from conftest import START, TEST_GAMES, settings
from hub import TOKEN, Hub
from manual import PAGES, anchors_of, blocks_of, commands, links_of
from server import BACK_RANK, Server

from bench.program import CHESSMARRO, ROOT
from bench.site import served

NOT_RUN = {
    r"docker |cp dist/|hf ": "they need Docker, or a paid Space",
    r"pip install --force-reinstall": "it needs PyTorch's own index",
    r"pip install \.$": "test_install.py has pip build the package",
    r"scripts/starter/train|.*pre_mate_suite|python sample/openings": "they take up to hours to make committed files",
}
# What stands for a placeholder, and smaller times and counts.
REPLACED = {
    r"\bFEN\b": f'"{BACK_RANK}"',
    r"INPUT… -o DATASET": "game.pgn -o made.parquet",
    r"\bDATASET\b": "games.parquet",
    r"\bFILE\b": "game.pgn",
    r"\bPATH\b": "stockfish",
    r"@USER": "@owl",
    r"--gpus 2": "--gpus 2 --device cpu",
    r"\bSHELL\b": "zsh",
    r"--nnodes 8 --node-rank N --master-addr FIRST-MACHINE": "--nnodes 1 --node-rank 0 --master-addr 127.0.0.1",
    r"--time \w+": "--steps 20",
    r"--(epochs|steps) \d+": "--steps 20",
    r"batch_size=\d+": "batch_size=64",
    r"--(games|rollouts) \d+": r"--\1 2",
    r"--nodes \d+": "--nodes 8",
    r"--clock \S+": "--clock 1+0.01 --games 2",
    r"^chessmarro bench run$": "chessmarro bench run --time 50ms",
    r"--host 0.0.0.0": "--host 127.0.0.1",
    r"^(chessmarro finetune .*)": r"\1 --steps 2 --set replay=0 --set validation_positions=40",
    r"^(chessmarro (tournament|selfplay)(?!.*--(nodes|clock)) .*)": r"\1 --nodes 2",
    r"^(chessmarro serve.*)": r"\1 --port 0",
    r"(http.server)": r"\1 0 --bind 127.0.0.1",
}
GAME = '[White "Owl"]\n[Black "Tal"]\n[WhiteElo "1900"]\n[BlackElo "1900"]\n[TimeControl "300+0"]\n\n'
GAME += "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for link in map(urlsplit, links_of(page)):
        if link.scheme:
            assert link.scheme == "https" and "." in link.netloc, link
            continue
        target = page.parent / link.path if link.path else page
        assert target.exists() and (not link.fragment or link.fragment in anchors_of(target)), link.geturl()


def test_the_readme_lists_every_page():
    listed = {ROOT / link for link in links_of(PAGES[0])}
    assert set((ROOT / "docs").glob("*.md")) <= listed


def test_each_exception_is_for_a_command_that_is_there():
    for pattern in NOT_RUN:
        assert any(re.match(pattern, command) for command in commands()), pattern


def fill(program):
    """Makes the files that the examples name."""
    for name in ["game.pgn", "games.pgn", "class.pgn", "club.pgn", "class/a.pgn"]:
        program.write(name, GAME)
    for name in ["solutions.csv", "scenarios.csv", "puzzles.csv"]:
        program.write(name, f"fen,move\n{BACK_RANK},a1a8\n{START},e2e4\n")
    (recipe,) = blocks_of(ROOT / "docs/recipes.md", "toml")
    program.write("recipe.toml", re.sub(r"steps = \d+", "steps = 2\nbatch_size = 16", recipe))
    program.write("positions.epd", f"{BACK_RANK}\n")
    pd.read_csv(program.folder / "solutions.csv").to_excel(program.folder / "solutions.xlsx", index=False)
    games = program.write("games.pgn.zst", zstandard.compress(GAME.encode()))
    for month in ["2013-01", "2017-04"]:
        program.write(f"standard/lichess_db_standard_rated_{month}.pgn.zst", games.read_bytes())
    program("prepare", TEST_GAMES, "--limit", 600, "-o", "games.parquet")
    for name in ["round-1.parquet", "taught.parquet", "answers.parquet"]:
        shutil.copy(program.folder / "games.parquet", program.folder / name)
    program("train", "games.parquet", "-o", "run", "--config", "tiny", "--steps", 20)
    for name in ["ana-run", "ben-run", "run-2", "stronger", "models/ana", "models/ben", "sweep/run"]:
        shutil.copytree(program.folder / "run", program.folder / name)
    few = settings("blocks=1", "batch_size=8", "validation_positions=8", "learning_rate=0.00001")
    program("train", "games.parquet", "-o", "old", "--config", "chessmarro-6", "--steps", 1, *few)
    program("export", "old", "-o", "old.pth")
    shutil.rmtree(program.folder / "old")
    for name in ["sample", "site", ".local/share/bash-completion/completions"]:
        (program.folder / name).mkdir(parents=True)
    for script in (ROOT / "sample").glob("*.py"):
        shutil.copy(script, program.folder / "sample")


@pytest.fixture
def reader(chessmarro, build_once):
    """A folder with those files, and an environment in which every service is a mock."""
    shutil.copytree(build_once("manual", fill), chessmarro.folder, dirs_exist_ok=True)
    with Hub() as hub, Accounts(chessmarro) as accounts, served(chessmarro.folder) as files:
        accounts.games["owl"] = 2
        chessmarro.environment |= {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/games",
            "CHESSMARRO_PROGRAM": str(CHESSMARRO),
            "CHESSMARRO_LICHESS_ENDPOINT": files,
            "HF_ENDPOINT": hub.url,
            "KAGGLE_API_ENDPOINT": hub.url,
            "HF_TOKEN": TOKEN,
            "KAGGLE_API_TOKEN": TOKEN,
        }
        yield chessmarro
        hub.shutdown()


def start(reader, command):
    words = "bash", "-o", "pipefail", "-c", command
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(words, cwd=reader.folder, env=reader.environment, **pipes)


def succeeds(reader, command, typed=""):
    process = start(reader, command)
    output = process.communicate(typed, timeout=200)[0]
    assert process.returncode == 0, f"{command}\n{output}"
    return output


RUN = [line for line in commands() if not re.match("|".join([*NOT_RUN, "make "]), line)]


@pytest.mark.parametrize("command", RUN)
def test_a_command_works(reader, find, command):
    for pattern, replacement in REPLACED.items():
        command = re.sub(pattern, replacement, command)
    if "maia" in command:
        shutil.copy(find("networks/maia-1500.pb.gz"), reader.folder)
    # A reader would not have its outputs yet.
    for name in re.findall(r"(?:-o|>) ([\w./-]+)", command) if "--resume" not in command else []:
        succeeds(reader, f"rm -rf {name}")

    if re.search("serve|http.server", command):
        with start(reader, f"PYTHONUNBUFFERED=1 exec {command}") as server:
            said = next((line for line in server.stdout if line.startswith("Serving")), "")
            server.send_signal(signal.SIGTERM)
        assert "http://127.0.0.1:" in said
    elif command.startswith("curl"):
        with Server(reader) as server:
            local = command.replace("curl localhost:8000", f"curl --silent --fail --noproxy '*' {server.url}")
            assert succeeds(reader, local).startswith(("{", "["))
    elif " uci " in command:
        assert "uciok" in succeeds(reader, command, "uci\nquit\n")
    else:
        succeeds(reader, command)


@pytest.mark.parametrize("command", [line for line in commands() if line.startswith("make ")])
def test_a_make_target_is_there(command):
    """`.ci/run` and `make test-full` are what run them."""
    assert subprocess.run(
        f"{command} --dry-run", shell=True, cwd=ROOT, capture_output=True, check=True
    ).stdout


def test_the_python_pages_examples_run_in_order(reader):
    code = "\n".join(blocks_of(ROOT / "docs/python.md", "python"))
    code = code.replace('time="2m"', "steps=20").replace("sample(), output", "sample(), limit=600, output")
    succeeds(reader, "rm -r run games.parquet; python -", code)
    assert (reader.folder / "tuned.safetensors").exists()
