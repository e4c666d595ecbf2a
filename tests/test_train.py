"""Training, its run folder, and what stops it."""

import json
import signal
import subprocess
import sys
import time
import tomllib

import pytest
import torch
from conftest import START

from bench.program import CHESSMARRO, ROOT

QUICK = "--config", "tiny", "--set", "validation_positions=1000"


def test_a_run_learns_and_fills_its_folder(run):
    summary = json.loads((run.parent / "summary.json").read_text())
    records = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert summary["steps"] == records[-1]["step"] == 200 and summary["positions_per_second"] > 0
    assert 0.18 < summary["val_top1"] < summary["val_top3"] and summary["val_value_mse"] < 1
    assert tomllib.loads((run / "config.toml").read_text())["model"]["gate_channels"] == 4
    assert "<svg" in (run / "report.html").read_text()


def test_eval_scores_what_training_held_out(chessmarro, run, dataset):
    summary = json.loads((run.parent / "summary.json").read_text())
    (result,) = chessmarro("eval", run, "--on", dataset, "--held-out")["results"]
    assert result["positions"] == summary["val_positions"]
    assert result["top1"] == pytest.approx(summary["val_top1"], abs=1e-3)


@pytest.mark.parametrize("setting", ["precision=bf16", "precision=fp16", "kind=adamw"])
def test_every_precision_and_optimiser_learns(chessmarro, dataset, setting):
    small = "--set", "blocks=1", "--set", "channels=16", "--set", "batch_size=32"
    assert (
        chessmarro("train", dataset, "-o", "run", *QUICK, *small, "--steps", 120, "--set", setting)[
            "val_top1"
        ]
        > 0.14
    )


def test_values_alone_train_the_value_head(chessmarro):
    chessmarro.write("in.csv", f"fen,cp\n{START},300\n")
    chessmarro("train", "in.csv", "-o", "run", *QUICK, "--steps", 100, "--set", "batch_size=4")
    assert chessmarro("predict", "run", START)["value"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_ends_as_an_unbroken_one(chessmarro, dataset, stop):
    command = "train", dataset, *QUICK, "--steps", 150, "--seed", 3, "--set", "checkpoint_seconds=0"
    chessmarro(*command, "-o", "unbroken")
    with chessmarro.start(*command, "-o", "broken") as process:
        while (
            not (chessmarro.folder / "broken/checkpoints/last.safetensors").exists()
            and process.poll() is None
        ):
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode != 0
    chessmarro(*command, "-o", "broken", "--resume")
    broken, unbroken = (
        (chessmarro.folder / name / "model.safetensors").read_bytes() for name in ["broken", "unbroken"]
    )
    assert broken == unbroken


def test_mistakes_are_named_before_any_work(chessmarro, dataset, run):
    assert "model.channels" in chessmarro.fails("train", dataset, "-o", "run", "--set", "chanels=8")
    assert "--resume" in chessmarro.fails("train", dataset, "-o", run)
    assert "label" in chessmarro.fails("train", chessmarro.write("fens.csv", START), "-o", "run")
    chessmarro.environment["CUDA_VISIBLE_DEVICES"] = ""
    assert "cuda" in chessmarro.fails("train", dataset, "-o", "run", "--device", "cuda").lower()
    assert chessmarro.files() == ["fens.csv"]


def test_doctor_shows_the_build_that_libtorch_is(chessmarro):
    found = chessmarro("doctor")
    assert found["cuda_build"] == (torch.version.cuda is not None)
    assert found["cuda_devices"] <= torch.cuda.device_count()


def test_the_gpu_check_passes_on_the_device_at_hand():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    command = [
        sys.executable,
        "-m",
        "bench.gpu_check",
        "--program",
        CHESSMARRO,
        "--device",
        device,
        "--seconds",
        "6",
    ]
    assert "ratio" in subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
