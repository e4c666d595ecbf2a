"""Training, its run folder, and what stops it."""

import json
import re
import resource
import signal
import subprocess
import sys
import time

import pytest
import tomllib
import torch
from conftest import START, TEST_GAMES, limited, settings
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bench import gpu_kit
from bench.program import ROOT

QUICK = "--config", "tiny", "--set", "validation_positions=1000"


def test_a_run_learns_and_fills_its_folder(run):
    summary = json.loads((run.parent / "summary.json").read_text())
    records = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert summary["steps"] == records[-1]["step"] == 200 and summary["positions_per_second"] > 0
    assert 0.18 < summary["val_top1"] < summary["val_top3"] and summary["val_value_mse"] < 1
    assert tomllib.loads((run / "config.toml").read_text())["model"]["gate_channels"] == 4
    log = EventAccumulator(str(run)).Reload()
    assert log.file_version == 2
    events = log.Scalars("val_top1")
    assert [(event.step, event.value) for event in events] == [
        (record["step"], pytest.approx(record["val_top1"])) for record in records
    ]


def test_eval_scores_what_training_held_out(chessmarro, run, dataset):
    summary = json.loads((run.parent / "summary.json").read_text())
    (result,) = chessmarro("eval", run, "--on", dataset, "--held-out")["results"]
    assert result["positions"] == summary["val_positions"]
    assert result["top1"] == pytest.approx(summary["val_top1"], abs=1e-3)


@pytest.mark.parametrize(
    "setting",
    [
        "precision=bf16",
        "precision=fp16",
        "kind=adamw",
        "kind=muon",
        "bottleneck_channels=8",
        "line_channels=64",
        "micro_batch=12",
    ],
)
@pytest.mark.parametrize("backend", ["native", "libtorch"])
def test_every_way_of_stepping_learns(chessmarro, dataset, setting, backend):
    small = "--set", "blocks=1", "--set", "channels=16", "--set", "batch_size=32"
    done = chessmarro(
        "train", dataset, "-o", "run", *QUICK, *small, "--steps", 120, "--set", setting, "--backend", backend
    )
    assert done["val_top1"] > 0.14 and done["backend"] == backend


def test_a_run_goes_on_with_the_other_back_end(chessmarro, dataset):
    steady = settings("decay=0", "warmup=0", "precision=fp32", "kind=muon", "averaging=5", "blocks=1")
    command = "train", dataset, *QUICK, *steady, "--device", "cpu"
    whole = chessmarro(*command, "-o", "whole", "--steps", 30, "--backend", "libtorch")
    chessmarro(*command, "-o", "parts", "--steps", 10)
    chessmarro(*command, "-o", "parts", "--steps", 20, "--resume", "--backend", "libtorch")
    parts = chessmarro(*command, "-o", "parts", "--steps", 30, "--resume")
    assert parts["backend"] == "native" and "resuming from step 20" in chessmarro.messages
    assert parts["val_log_loss"] == pytest.approx(whole["val_log_loss"], abs=0.01)
    assert "does not train" in chessmarro.fails(*command, "-o", "other", "--backend", "reference")


def test_values_alone_train_the_value_head(chessmarro):
    chessmarro.write("in.csv", f"fen,cp\n{START},300\n")
    chessmarro("train", "in.csv", "-o", "run", *QUICK, "--steps", 100, "--set", "batch_size=4")
    assert chessmarro("predict", "run", START)["value"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_ends_as_an_unbroken_one(chessmarro, dataset, stop):
    extras = settings("checkpoint_seconds=0", "averaging=20", "mirror=true", "kind=muon")
    command = "train", dataset, TEST_GAMES, "--mix", "3,1", *QUICK, "--steps", 150, "--seed", 3, *extras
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


def test_a_full_disk_loses_nothing(chessmarro, dataset):
    command = "train", dataset, "-o", "run", *QUICK
    chessmarro(*command, "--steps", 5)
    before = (chessmarro.folder / "run/checkpoints/last.safetensors").read_bytes()
    chessmarro.run(
        *command, "--steps", 9, "--resume", status=1, preexec_fn=limited(resource.RLIMIT_FSIZE, 100_000)
    )
    assert "safetensors" in chessmarro.messages
    assert (chessmarro.folder / "run/checkpoints/last.safetensors").read_bytes() == before
    assert chessmarro(*command, "--steps", 9, "--resume")["steps"] == 9 and "step 5" in chessmarro.messages


def test_a_loss_that_is_not_finite_keeps_the_last_good_model(chessmarro, dataset):
    command = "train", dataset, "-o", "run", *QUICK
    chessmarro(*command, "--steps", 5)
    before = chessmarro("predict", "run", START)
    assert "finite" in chessmarro.fails(*command, "--steps", 60, "--resume", "--set", "learning_rate=1e9")
    assert chessmarro("predict", "run", START) == before


def assert_the_micro_batch_falls(chessmarro, dataset, backend, limit):
    wide = settings("batch_size=16384", "blocks=0", "stem_channels=0", "head_channels=0", "channels=256")
    options = *QUICK, *wide, "--steps", 1, "--device", "cpu", "--threads", 2, "--backend", backend
    # Where in a step memory runs out depends on the precision, whose default depends on the processor.
    options += tuple(settings("precision=fp32"))
    done = chessmarro(
        "train", dataset, "-o", "run", *options, preexec_fn=limited(resource.RLIMIT_DATA, limit)
    )
    assert done["positions"] == 16384 > done["micro_batch"] and "out of memory" in chessmarro.messages


@pytest.mark.parametrize("backend, limit", [("native", 1 << 30), ("libtorch", 4 << 30)])
def test_running_out_of_memory_lowers_the_micro_batch(chessmarro, dataset, backend, limit):
    assert_the_micro_batch_falls(chessmarro, dataset, backend, limit)


def test_patience_ends_a_run_that_gets_worse(chessmarro):
    chessmarro.write("in.csv", "fen,move,fold,plies_to_mate\n" + f"{START},a2a3,0,\n{START},e2e4,1,\n" * 500)
    quick = settings("patience=2", "blocks=0", "channels=16")
    done = chessmarro("train", "in.csv", "-o", "run", "--config", "tiny", "--steps", 2_000, *quick)
    records = (chessmarro.folder / "run/metrics.jsonl").read_text().splitlines()
    losses = [json.loads(record)["val_log_loss"] for record in records]
    assert done["stopped_improving"] and done["finished"] and done["steps"] < 2_000
    assert done["val_log_loss"] == min(losses) == losses[-3]


def test_a_student_learns_its_teachers_answers(chessmarro, run):
    chessmarro.write("in.csv", f"fen,move\n{START},a2a3\n")
    options = *QUICK, "--steps", 150, *settings("batch_size=4", "teacher_weight=1")
    chessmarro("train", "in.csv", "-o", "student", "--teacher", run, *options)
    student, teacher = (chessmarro("predict", model, START)["policy"] for model in ["student", run])
    assert student == pytest.approx(teacher, abs=0.03)


def test_the_helper_heads_leave_a_soft_target_as_it_is(chessmarro):
    row = {"fen": START, "move": "e2e4", "fold": 1, "plies_to_mate": None, "value": 0.1}
    row |= {"policy": "e2e4:0.7 d2d4:0.3", "move_values": "e2e4:0.1 d2d4:0.05"}
    chessmarro.write("in.jsonl", json.dumps(row))
    heads = settings("batch_size=4", "soft_policy=true", "move_values=true")
    chessmarro("train", "in.jsonl", "-o", "run", *QUICK, "--steps", 150, *heads)
    policy = chessmarro("predict", "run", START)["policy"]
    assert (policy["e2e4"], policy["d2d4"]) == pytest.approx((0.7, 0.3), abs=0.03)


def test_a_rating_aware_network_plays_each_ratings_move(chessmarro):
    chessmarro.write("in.csv", f"fen,move,rating\n{START},a2a4,1100\n{START},c2c4,1900\n")
    chessmarro(
        "train", "in.csv", "-o", "run", *QUICK, "--steps", 200, *settings("batch_size=4", "rating=1500")
    )
    moves = [chessmarro("predict", "run", START, "--elo", elo)["move"] for elo in [1100, 1900]]
    assert moves == ["a2a4", "c2c4"]
    scores = [
        chessmarro("eval", "run", "--on", "in.csv", *elo)["results"][0]["top1"]
        for elo in [[], ["--elo", 1100]]
    ]
    assert scores == [1, 0.5]


def test_steps_that_overflow_in_fp16_are_counted_and_told(chessmarro, dataset):
    huge = settings("precision=fp16", "value_weight=1000", "batch_size=4", "validation_positions=8")
    done = chessmarro("train", dataset, "-o", "run", *QUICK, "--steps", 30, "--backend", "libtorch", *huge)
    assert 0 < done["skipped_steps"] < 30
    assert f"skipped {done['skipped_steps']} of 30 steps" in chessmarro.messages


def test_mates_alone_get_a_warning(chessmarro):
    for selection, is_warned in [(["--pre-mate", 5], True), ([], False)]:
        chessmarro("train", TEST_GAMES, *selection, "-o", "run", "--force", *QUICK, "--steps", 1)
        assert ("know the openings" in chessmarro.messages) == is_warned


def test_the_report_has_a_frame_for_each_validation(chessmarro, dataset):
    chessmarro(
        "train", dataset, "-o", "run", "--config", "tiny", "--steps", 40, "--set", "validation_positions=60"
    )
    frames = len((chessmarro.folder / "run/metrics.jsonl").read_text().splitlines())
    page = (chessmarro.folder / "run/report.html").read_text()
    assert frames > 2 and page.count('type="radio"') == frames and page.count('class="own"') == 6 * frames
    assert not re.search("<script|refresh|https?:", page)


def test_mistakes_are_named_before_any_work(chessmarro, dataset, run):
    assert "model.channels" in chessmarro.fails("train", dataset, "-o", "run", "--set", "chanels=8")
    assert "2 weights" in chessmarro.fails("train", dataset, dataset, "-o", "run", "--mix", 1)
    assert "--resume" in chessmarro.fails("train", dataset, "-o", run)
    assert "label" in chessmarro.fails("train", chessmarro.write("fens.csv", START), "-o", "run")
    chessmarro.environment["CUDA_VISIBLE_DEVICES"] = ""
    assert "cuda" in chessmarro.fails("train", dataset, "-o", "run", "--device", "cuda").lower()
    assert chessmarro.files() == ["fens.csv"]


@pytest.mark.slow
def test_the_gpu_check_passes_on_the_device_at_hand(tmp_path):
    gpu_kit.pack(tmp_path / "kit.zip")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    options = "--kit", tmp_path / "kit.zip", "--device", device, "--seconds", "6"
    done = subprocess.run(
        [sys.executable, "-m", "bench.gpu_check", *options],
        cwd=ROOT,
        check=False,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "reduce-overhead" in done.stdout, done.stdout + done.stderr
