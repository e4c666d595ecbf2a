"""Fine-tuning."""

import json
import re

import chess
import pandas as pd
import pytest
import torch
import zstandard
from conftest import SAMPLE, START, TEST_GAMES, settings

from bench.peers.original import Final


def changed_weights(chessmarro, parent, tuned):
    chessmarro("export", parent, "-o", "parent.pth")
    chessmarro("export", tuned, "-o", "tuned.pth")
    before = torch.load(chessmarro.folder / "parent.pth")
    after = torch.load(chessmarro.folder / "tuned.pth")
    return {name for name in before if not before[name].equal(after[name]) and "tracked" not in name}


@pytest.mark.parametrize("column", ["move", "best_move"])
def test_twenty_scenarios_are_learned_and_little_is_forgotten(chessmarro, dataset, column):
    rows = pd.read_parquet(dataset).iloc[40:8_000:400]
    odd_moves = [min(move.uci() for move in chess.Board(fen).legal_moves) for fen in rows.fen]
    pd.DataFrame({"fen": rows.fen, column: odd_moves}).to_csv(chessmarro.folder / "class.csv", index=False)
    done = chessmarro("finetune", "starter", "class.csv", "-o", "run")
    before, after = done["before"], done["after"]
    assert after["trained"]["positions"] == 20 and after["held_out"] is None
    assert before["trained"]["top1"] < 0.5 and after["trained"]["top1"] >= 0.9
    assert after["general"]["top1"] > before["general"]["top1"] - 0.01
    usual, best = (
        chessmarro("eval", "run", "--on", "class.csv", *flags)["results"][0]["top1"]
        for flags in [[], ["--elo", "best"]]
    )
    assert usual >= 0.9 and after["trained"]["top1"] == (usual if column == "move" else best)


@pytest.mark.parametrize("command", [("finetune", "starter-1"), ("train", "--config", "tiny")])
def test_nothing_need_be_held_out(chessmarro, command):
    job = *command, TEST_GAMES, "--limit", 300, "-o", "run"
    job += tuple(settings("replay=0", "validation_positions=40", "batch_size=8"))
    done = chessmarro(*job, "--steps", 2, "--set", "train_on_all=true")
    assert (
        done["finished"] and not done["val_positions"] and "300 positions to train on" in chessmarro.messages
    )
    # It would now be scored on what it has been trained on.
    assert "train_on_all" in chessmarro.fails(*job, "--steps", 3, "--resume", "--set", "train_on_all=false")


def test_a_run_resumes_with_replay_of_another_size(chessmarro, run, dataset):
    chessmarro("finetune", run, TEST_GAMES, "-o", "tuned", "--steps", 2)
    longer = "--steps", 4, "--resume"
    assert chessmarro("finetune", run, TEST_GAMES, "-o", "tuned", "--replay", dataset, *longer)["steps"] == 4
    assert "the data" in chessmarro.fails("finetune", run, dataset, "-o", "tuned", "--resume")


def test_frozen_layers_and_statistics_stay_and_the_parent_is_recorded(chessmarro, run, dataset):
    options = "--steps", 10, "--replay", dataset, *settings("validation_positions=500")
    done = chessmarro("finetune", run, TEST_GAMES, "-o", "tuned", *options)
    assert done["before"]["held_out"]["positions"] == done["val_positions"] > 0
    assert done["after"]["held_out"]["log_loss"] == pytest.approx(done["val_log_loss"], abs=1e-4)
    changed = changed_weights(chessmarro, run, "tuned")
    assert "policy.query.weight" in changed
    assert not any(
        "running" in name or name.startswith(("stem", "squares", "blocks.0.first", "blocks.0.attention"))
        for name in changed
    )
    assert "blocks.0.board.hidden.weight" in changed
    whole = (chessmarro.folder / "tuned/model.safetensors").read_bytes()
    header = json.loads(whole[8 : 8 + int.from_bytes(whole[:8], "little")])["__metadata__"][
        "chessmarro.model"
    ]
    assert json.loads(header)["provenance"]["parent"] == "run"
    assert (
        chessmarro("finetune", run, TEST_GAMES, "-o", "tuned", "--replay", dataset, "--resume")["steps"] == 10
    )


@pytest.mark.parametrize(
    "frozen, stays, learns", [(1, "stem.", "blocks.0.first."), (2, "blocks.0.first.", "blocks.0.attention.")]
)
def test_frozen_stages_says_where_learning_starts(chessmarro, run, frozen, stays, learns):
    stages = settings(f"frozen_stages={frozen}", "tuned_stages=all", "replay=0", "validation_positions=50")
    chessmarro("finetune", run, TEST_GAMES, "-o", "tuned", "--steps", 3, *stages)
    changed = changed_weights(chessmarro, run, "tuned")
    assert any(name.startswith(learns) for name in changed)
    assert not any(name.startswith(("stem.", stays)) for name in changed)


@pytest.mark.parametrize("stages, do_blocks_learn", [("heads", False), ("0", True)])
def test_no_tuned_stages_is_told_from_all(chessmarro, run, stages, do_blocks_learn):
    few = settings(f"tuned_stages={stages}", "replay=0", "validation_positions=50")
    chessmarro("finetune", run, TEST_GAMES, "-o", "tuned", "--steps", 3, *few)
    assert ("tunes all the blocks" in chessmarro.messages) == do_blocks_learn
    changed = changed_weights(chessmarro, run, "tuned")
    assert changed and any(name.startswith("blocks.") for name in changed) == do_blocks_learn


def test_an_original_network_stays_one(chessmarro):
    torch.save(Final(0).state_dict(), chessmarro.folder / "theirs.pth")
    options = "--steps", 2, *settings("replay=0", "batch_size=8", "validation_positions=50")
    chessmarro("finetune", "theirs.pth", TEST_GAMES, "-o", "tuned", *options)
    chessmarro("export", "tuned", "-o", "tuned.pth")
    assert not any(Final(0).load_state_dict(torch.load(chessmarro.folder / "tuned.pth"), strict=False))


def test_the_network_cannot_be_made_wider(chessmarro):
    assert "parent's" in chessmarro.fails(
        "finetune", "starter", TEST_GAMES, "-o", "run", "--set", "channels=96"
    )


def test_a_few_games_are_not_learned_by_heart(chessmarro):
    config = chessmarro.write("settings.toml", "[train]\nseed = 0\n")
    command = "finetune", "starter", TEST_GAMES, "--limit", 1_000, "--config", config, "-o", "run"
    done = chessmarro(*command)
    assert done["cross_validated"] and done["steps"] < 300
    assert done["change"]["log_loss"]["mean"] < 0 and done["change"]["positions"] == done["val_positions"]
    low, high = done["strength"]["elo_interval"]
    assert low <= done["strength"]["elo"] <= high
    assert chessmarro(*command, "--resume")["steps"] == done["steps"]


def test_games_with_no_rating_are_given_the_likeliest(chessmarro):
    games = chessmarro.write("unrated.pgn", re.sub(rb"\[\w+Elo .*\n", b"", zstandard.open(SAMPLE).read()))
    options = "--limit", 2_000, "--steps", 1, "--force", *settings("replay=0", "validation_positions=600")
    options += "--set", "learning_rate=1e-12"
    weak, strong = (
        chessmarro("finetune", "starter", games, "--player", player, "-o", "run", *options)
        for player in ["starter at 1000", "starter at 2400"]
    )
    assert weak["fitted_rating"] <= 1_600 and strong["fitted_rating"] >= 2_000
    # It has learned nothing, and the rating's gain is not put down to it.
    before, after = (strong[when]["held_out"]["log_loss"] for when in ["before", "after"])
    assert after == pytest.approx(before, abs=0.01)


def test_a_stated_length_is_kept_and_noise_is_named(chessmarro):
    options = "--steps", 2, *settings("learning_rate=1e-12", "replay=0", "validation_positions=200")
    text = chessmarro.run("finetune", "starter", TEST_GAMES, "--elo", 1500, "-o", "run", *options)
    assert "within noise" in text and "cross-validation" not in text and "best fit a rating" not in text


def test_a_gain_is_called_better_and_a_loss_worse(chessmarro):
    job = "finetune", "starter", TEST_GAMES, "--elo", 1500, *settings("replay=0", "validation_positions=1000")
    gain = chessmarro.run(*job, "-o", "gain", "--steps", 40)
    assert re.search(r"log-loss by -\S+ ± \S+ \(better\)", gain) and "(worse)" not in gain
    loss = chessmarro.run(*job, "-o", "loss", "--steps", 5, "--set", "learning_rate=0.05")
    assert re.search(r"by -\S+ ± \S+ points \(worse\), and log-loss by \+\S+ ± \S+ \(worse\)", loss)


def test_a_preset_never_changes_the_learning_rate_silently(chessmarro):
    chessmarro.write("one.csv", f"fen,move\n{START},e4\n")
    chessmarro(
        "finetune", "starter", "one.csv", "-o", "tuned", "--config", "tiny", "--steps", 1, "--set", "replay=0"
    )
    assert "learning rate to 0.008" in chessmarro.messages and "head" not in chessmarro.messages
