"""Runs each lesson, in a folder of its own, with the installed wheel."""

import runpy
from pathlib import Path

import nbformat
import pytest
from conftest import slow
from nbclient import NotebookClient

from bench.program import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"), key=lambda path: int(path.name.split("-")[0]))
assert len(NOTEBOOKS) == 10
# By their numbers: these train for long, or search many positions.
LONG = "3", "5", "8", "9", "10"
LESSONS = [slow(path) if path.name.startswith(LONG) else path for path in NOTEBOOKS]


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_runs_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.setenv("CHESSMARRO_CACHE", str(tmp_path / "cache"))
    book = nbformat.read(path, 4)
    nbformat.validate(book)
    client, updates = NotebookClient(book, timeout=300, resources={"metadata": {"path": tmp_path}}), []
    process = client.process_message
    client.process_message = lambda message, *rest: (
        updates.append(str(message["content"])),
        process(message, *rest),
    )[1]
    client.execute()
    shown = [
        kind for cell in book.cells for output in cell.get("outputs", []) for kind in output.get("data", {})
    ]
    assert {"image/png", "image/svg+xml"} & set(shown) and "## Exercises" in book.cells[-1].source
    assert "train" not in path.stem or sum("<progress" in update for update in updates) > 3


def test_on_kaggle_the_wheel_is_installed_and_the_other_dataset_is_read(tmp_path, monkeypatch):
    wheel = tmp_path / "input/datasets/me/wheel/chessmarro-0.1.0-cp310-abi3-manylinux_2_28_x86_64.whl"
    games = tmp_path / "input/datasets/club/games/games.pgn"
    for file, content in [(wheel, "no games"), (games, "1. e4 e5 *")]:
        file.parent.mkdir(parents=True)
        file.write_text(content)
    monkeypatch.chdir(tmp_path)
    cells = [cell.source.replace("/kaggle", str(tmp_path)) for cell in nbformat.read(NOTEBOOKS[2], 4).cells]
    Path("cells.py").write_text(cells[1].replace("%pip", "raise ImportError  #") + "\n" + cells[3])
    names = runpy.run_path("cells.py")
    assert (names["PACKAGE"], names["DATA"]) == (str(wheel), [games.parent])
    assert names["pd"].read_parquet("games.parquet").move.tolist() == ["e2e4", "e7e5"]
