"""Re-ranking a network's likeliest moves by a shallow search."""

import json
import shutil

import pytest
from conftest import SAMPLE, START, TEST_GAMES, settings
from safetensors.numpy import load_file
from server import Server

QUEEN_HANGS = "rnb1kbnr/pppp1ppp/8/4p3/3PP2q/5N2/PPP2PPP/RNBQKB1R w KQkq - 1 4"


def test_it_is_off_unless_asked_for_and_named_when_on(chessmarro, run):
    command = "eval", run, "--on", TEST_GAMES, "--limit", 1_500, "--no-overlap"
    (plain,), (helped,) = (chessmarro(*command, *flag)["results"] for flag in [[], ["--lookahead"]])
    assert "lookahead" not in plain["model"] + json.dumps(plain["setting"])
    assert helped["model"].endswith("(with lookahead)") and helped["setting"]["lookahead"]
    assert helped["top1"] > plain["top1"] + 0.02 and helped["log_loss"] < plain["log_loss"] - 0.05
    assert helped["value_mse"] == plain["value_mse"]
    assert chessmarro(*command, "--lookahead", "--threads", 1)["results"][0]["log_loss"] == pytest.approx(
        helped["log_loss"], abs=1e-4
    )


def test_every_interface_gives_the_same_policy(chessmarro):
    plain = chessmarro("predict", "starter", QUEEN_HANGS)["policy"]
    helped = chessmarro("predict", "starter", QUEEN_HANGS, "--lookahead")["policy"]
    assert sum(helped.values()) == pytest.approx(1) and helped != pytest.approx(plain, abs=1e-4)
    drawn = chessmarro("predict", "starter", QUEEN_HANGS, "--lookahead", "--temperature", 1)["policy"]
    assert drawn["f3h4"] == pytest.approx(helped["f3h4"], abs=1e-4)
    with Server(chessmarro) as server:
        for lookahead, expected in [(True, helped), (False, plain)]:
            (answer,) = server("POST", "evaluate", {"fens": [QUEEN_HANGS], "lookahead": lookahead})
            assert {move["move"]: move["share"] for move in answer["policy"]} == pytest.approx(
                expected, abs=1e-4
            )


def test_a_player_that_looks_ahead_says_so_and_wins(chessmarro, run):
    players = f"{run},name=alone", f"{run},name=helped,lookahead=true"
    done = chessmarro("tournament", *players, "--nodes", 1, "--games", 20, "-o", "duel")
    assert [player["name"] for player in done["standings"]] == ["helped (lookahead=true)", "alone"]
    assert "for networks" in chessmarro.fails("tournament", run, "classic,lookahead=true", "-o", "other")


def test_training_fits_a_reranker_that_no_export_has(chessmarro, dataset):
    smallest = settings("blocks=0", "channels=16", "lookahead_share=0.5", "validation_positions=200")
    command = "train", dataset, "--config", "tiny", "--steps", 130, *smallest
    chessmarro(*command, "-o", "run")
    fitted = chessmarro.folder / "run/model.safetensors"
    whole = load_file(fitted)["lookahead"].tobytes()
    # As if it had been killed before the fit.
    shutil.copy(chessmarro.folder / "run/checkpoints/step-130.safetensors", fitted)
    chessmarro(*command, "-o", "run", "--resume")
    assert load_file(fitted)["lookahead"].tobytes() == whole

    chessmarro("export", "run", "-o", "bare.safetensors")
    assert "lookahead" not in load_file(chessmarro.folder / "bare.safetensors")
    assert (
        chessmarro("predict", "run", START)["policy"]
        == chessmarro("predict", "bare.safetensors", START)["policy"]
    )
    suite = "--on", SAMPLE, "--held-out", "--no-overlap", "--limit", 80_000, "--lookahead"
    losses = {
        r["model"].split()[0]: r["log_loss"]
        for r in chessmarro("eval", "run", "bare.safetensors", *suite)["results"]
    }
    assert losses["run"] < losses["bare.safetensors"]
