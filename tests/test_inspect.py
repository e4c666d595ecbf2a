"""`inspect` on models and runs."""

import json

from conftest import TEST_GAMES, settings


def test_a_run_is_described_as_it_ended(chessmarro, run):
    summary = json.loads((run.parent / "summary.json").read_text())
    found = chessmarro("inspect", run)
    assert (found["kind"], found["run"]["steps"], found["rating"]) == ("run", summary["steps"], 1500)
    history = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert found["run"]["history"] == history
    text = chessmarro.run("inspect", run)
    assert (
        f"top-1 {summary['val_top1']:.1%}" in text and "set for 200 steps" in text and not chessmarro.messages
    )


def test_one_of_anything_is_in_the_singular(chessmarro, dataset):
    game = chessmarro.write("game.pgn", "1. e4 *")
    assert "1 position from 1 game\n" in chessmarro.run("prepare", game, "-o", "game.parquet")
    small = settings("blocks=1", "channels=16", "validation_positions=50")
    trained = chessmarro.run("train", dataset, "-o", "run", "--config", "tiny", "--steps", 1, *small)
    assert "run: 1 step at" in trained and "1 block × 16 channels" in chessmarro.messages
    assert "set for 1 step," in chessmarro.run("inspect", "run")
    assert "1 step over" in (chessmarro.folder / "run/report.html").read_text()


def test_a_model_is_described_in_each_of_its_files(chessmarro):
    starter = chessmarro("inspect", "starter")
    assert (starter["kind"], starter["run"]) == ("model", None) and "moves" in starter["inputs"]
    chessmarro("export", "starter", "-o", "copy.safetensors")
    assert chessmarro("inspect", "copy.safetensors") == starter
    (chessmarro.folder / "copy.safetensors").rename(chessmarro.folder / "copy")
    assert chessmarro("inspect", "copy", "--model") == starter
    chessmarro("export", "starter-1", "-o", "first.onnx")
    assert (
        chessmarro("inspect", "first.onnx")["architecture"]
        == chessmarro("inspect", "starter-1")["architecture"]
    )


def test_what_cannot_be_described_says_why(chessmarro):
    assert "one model" in chessmarro.fails("inspect", "starter", TEST_GAMES)
    assert "report.html" in chessmarro.fails("inspect", "starter", "--html", "page.html")
    assert "broken.safetensors" in chessmarro.fails("inspect", chessmarro.write("broken.safetensors", "no"))
    chessmarro.write("new/.starting", "")
    assert "no network yet" in chessmarro.run("inspect", "new")
