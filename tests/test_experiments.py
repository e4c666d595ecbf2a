"""`sweep` and `compare`, and the validation that a user chooses."""

import csv
import json
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import TEST_GAMES, settings
from scipy import stats

QUICK = "--config", "tiny", *settings("channels=16", "batch_size=32", "validation_positions=300")
GRID = "--try", "learning_rate=0.0003,0.003,0.01", "--try", "blocks=1,2", "--seeds", 2, "--steps", 40


def records(run):
    return [json.loads(line) for line in (Path(run) / "metrics.jsonl").read_text().splitlines()]


def models(folder):
    return {file.parent.name: file.read_bytes() for file in folder.glob("*/model.safetensors")}


def test_a_sweep_has_scipys_statistics_and_the_same_results_after_a_kill(chessmarro, dataset):
    command = "sweep", dataset, *QUICK, *GRID, "--threads", 2
    swept = chessmarro(*command, "-o", "whole")
    compared = chessmarro("compare", "whole", "--csv", "runs.csv", "--html", "runs.html")
    assert compared["groups"] == swept["groups"] and len(swept["groups"]) == 6 and not swept["failed"]
    samples = []
    for group in compared["groups"]:
        assert set(group["settings"]) == {"optimizer.learning_rate", "model.blocks"}
        losses = [min(r["val_log_loss"] for r in records(chessmarro.folder / run)) for run in group["runs"]]
        interval = stats.ttest_1samp(losses, 0).confidence_interval()
        assert group["log_loss_interval"] == pytest.approx(list(interval))
        samples.append(losses)
    with open(chessmarro.folder / "runs.csv", encoding="utf-8-sig") as file:
        assert [float(row["log_loss"]) for row in csv.DictReader(file)] == pytest.approx(np.mean(samples, 1))

    # With two groups, pooling their spreads is Student's test.
    best, worst = compared["groups"][0], compared["groups"][-1]
    winner = chessmarro("compare", *best["runs"], *worst["runs"])["winner"]
    student = stats.ttest_ind(samples[-1], samples[0])
    assert winner["p_value"] == pytest.approx(student.pvalue)
    assert winner["lead_interval"] == pytest.approx(list(student.confidence_interval()))
    assert chessmarro("compare", best["runs"][0], worst["runs"][0])["winner"] is None

    broken = chessmarro.folder / "broken"
    with chessmarro.start(*command, "-o", "broken") as process:
        while len(models(broken)) < 5:
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    chessmarro(*command, "-o", "broken")
    assert models(broken) == models(chessmarro.folder / "whole")


def test_a_sweep_drops_clear_losers_and_checks_its_settings_first(chessmarro, dataset):
    command = "sweep", dataset, *QUICK, "--steps", 40, "-o", "sweep"
    assert "learning_rate" in chessmarro.fails(*command, "--try", "learning_rat=1,2")
    assert not (chessmarro.folder / "sweep").exists()
    swept = chessmarro(*command, "--try", "learning_rate=0.0003,0.01", "--drop-losers")
    assert [group["seeds"] for group in swept["groups"]] == [2, 1]


def test_runs_that_were_scored_on_other_positions_have_no_winner(chessmarro, dataset):
    for name, data in ("a", dataset), ("b", TEST_GAMES):
        chessmarro("sweep", data, *QUICK, "--steps", 5, "-o", name)
    compared = chessmarro("compare", "a", "b")
    assert (compared["is_fair"], compared["winner"]) == (False, None)
    assert "no run" in chessmarro.fails("compare", chessmarro.write("empty/notes.txt", "").parent)


def test_a_fine_tune_and_a_recipe_do_not_differ_from_a_run_in_the_network_that_they_share(
    chessmarro, dataset
):
    for seed in 0, 1:
        chessmarro("train", dataset, *QUICK, "--steps", 2, "--seed", seed, "-o", f"seed-{seed}")
    few = settings("replay=0", "validation_positions=300")
    chessmarro("finetune", "seed-0", dataset, "--steps", 2, *few, "-o", "tuned")
    recipe = chessmarro.write("recipe.toml", 'preset = "tiny"\n' + 2 * "[[stage]]\nsteps = 2\n")
    chessmarro("train", dataset, "--config", recipe, *QUICK[2:], "-o", "staged")
    runs = "seed-0", "seed-1", "tuned", "staged"
    groups = chessmarro("compare", *runs)["groups"]
    assert len(groups) == 3 and {"parent", "stages"} <= set(groups[0]["settings"])
    assert not [key for key in groups[0]["settings"] if "model." in key]
    assert "seed-{0,1}" in chessmarro.run("compare", *runs)
    assert "all 2 runs" in chessmarro.run("compare", "seed-0", "seed-1")


def test_a_run_is_scored_on_what_it_is_given_as_eval_scores_it(chessmarro, dataset):
    chessmarro("prepare", TEST_GAMES, "--limit", 250, "-o", "val.parquet")
    flags = "--steps", 30, "--val-every", 10, "--val", "val.parquet", "--watch", "val.parquet"
    done = chessmarro("train", dataset, *QUICK, *flags, "-o", "run")
    assert [record["step"] for record in records(chessmarro.folder / "run")] == [10, 20, 30]
    (scored,) = chessmarro("eval", "run", "--on", "val.parquet")["results"]
    assert done["val_positions"] == scored["positions"] == 250
    assert done["val_log_loss"] == pytest.approx(scored["log_loss"], abs=0.01)
    assert done["watched"][0]["val_log_loss"] == pytest.approx(scored["log_loss"], abs=0.01)
    again = "train", dataset, "-o", "run", "--resume", "--steps", 40
    assert "--val" in chessmarro.fails(*again, "--val", TEST_GAMES)


def test_the_share_that_is_held_out_can_be_chosen(chessmarro, dataset):
    chessmarro("train", dataset, *QUICK, "--steps", 2, "--set", "held_out_share=0.3", "-o", "run")
    assert chessmarro("inspect", "run")["provenance"]["held_out_folds"] == list(range(15))


def test_a_short_run_has_a_curve_and_keeps_its_network_by_all_the_held_out_positions(chessmarro, dataset):
    small = settings("blocks=0", "channels=16", "batch_size=128")
    summary = chessmarro("train", dataset, "-o", "run", "--config", "tiny", "--steps", 300, *small)
    records = [
        json.loads(line) for line in (chessmarro.folder / "run/metrics.jsonl").read_text().splitlines()
    ]
    full = [record for record in records if "val_sample" not in record]
    assert len(records) >= 9 and all(500 < record.get("val_sample", 1000) <= 1000 for record in records)
    assert summary["val_log_loss"] == min(record["val_log_loss"] for record in full)
