"""Networks' answers, stored in a dataset by `label --model`."""

import json
import signal
import time

import chess
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import START, TEST_GAMES, settings
from safetensors import safe_open

SMALL = "--config", "tiny", *settings("channels=16", "batch_size=32", "validation_positions=300")


def policy_of(cell):
    """As the manual reads it."""
    moves = np.frombuffer(cell, "<u2").reshape(-1, 2).tolist()
    return {chess.Move(code % 64, code // 64 % 64, code // 4096 or None).uci(): n / 1000 for code, n in moves}


def test_the_answers_stand_beside_the_moves_and_survive_prepare(chessmarro):
    _, games = chessmarro.prepare(TEST_GAMES, "--limit", 300)
    assert chessmarro("label", "out.parquet", "--model", "starter", "-o", "taught.parquet")["weights"] == [1]
    taught = pd.read_parquet(chessmarro.folder / "taught.parquet")
    columns = ["teacher_policy", "teacher_value"]
    assert taught.drop(columns=columns).equals(games.drop(columns=columns))
    answers = chessmarro("predict", "starter", "out.parquet")["predictions"]
    for row, answer in zip(taught.itertuples(), answers, strict=True):
        stored = policy_of(row.teacher_policy)
        assert len(stored) <= 16 and row.teacher_value == pytest.approx(answer["value"], abs=1e-3)
        likely = dict(list(answer["policy"].items())[:5])
        assert {move: stored[move] for move in likely} == pytest.approx(likely, rel=0.02, abs=1e-3)

    chessmarro("prepare", "taught.parquet", "-o", "taught.csv")
    for source in "taught.csv", "taught.parquet":
        assert chessmarro.prepare(source, "--max-ply", 1_000)[1][columns].equals(taught[columns])
    footer = pq.read_metadata(chessmarro.folder / "out.parquet").metadata
    assert (
        footer[b"chessmarro.dataset.version"] == b"3" and b"starter" in footer[b"chessmarro.dataset.teachers"]
    )
    assert chessmarro.prepare("taught.parquet", "--dedupe")[1].teacher_policy.notna().all()


def test_a_stored_teacher_teaches_as_a_live_one_does(chessmarro, run):
    chessmarro.prepare(TEST_GAMES, "--limit", 6_000)
    chessmarro("label", "out.parquet", "--model", run, "-o", "taught.parquet")
    flags = *SMALL, "--steps", 30, *settings("precision=fp32", "context_dropout=0")
    live = chessmarro("train", "out.parquet", "--teacher", run, "-o", "live", *flags)
    stored = chessmarro("train", "taught.parquet", "-o", "stored", *flags)
    alone = chessmarro("train", "out.parquet", "-o", "alone", *flags)
    unheard = chessmarro("train", "taught.parquet", "-o", "unheard", *flags, *settings("teacher_weight=0"))

    def gap(first, second):
        return sum(abs(first[key] - second[key]) for key in ["val_log_loss", "val_value_mse"])

    assert gap(stored, live) < gap(alone, live) / 2 and gap(unheard, alone) < 1e-4


def test_bare_positions_are_learned_from_the_teacher_who_is_credited(chessmarro):
    chessmarro.write("bare.fen", START)
    chessmarro("label", "bare.fen", "--model", "starter", "-o", "taught.parquet")
    chessmarro("train", "taught.parquet", "-o", "run", *SMALL, "--steps", 100)
    taught, learned = (chessmarro("predict", model, START)["policy"] for model in ["starter", "run"])
    assert learned["e2e4"] == pytest.approx(taught["e2e4"], abs=0.03)
    with safe_open(chessmarro.folder / "run/model.safetensors", "numpy") as file:
        provenance = json.loads(file.metadata()["chessmarro.model"])["provenance"]
    assert provenance["ancestors"] == [{"relation": "teacher", "name": "starter", "license": "gpl-3.0"}]


def test_a_blend_leans_on_the_better_network(chessmarro, dataset, run):
    done = chessmarro(
        "label", dataset, "--limit", 1_200, "--model", run, "--model", "starter-1", "-o", "b.parquet"
    )
    weak, strong = done["weights"]
    assert strong > 0.6 > weak >= 0
    first = pd.read_parquet(chessmarro.folder / "b.parquet").iloc[0]
    rated = "--elo", int(first.rating)
    policies = chessmarro("predict", run, START, *rated), chessmarro("predict", "starter-1", START)
    odds = [answer["policy"]["e2e4"] / answer["policy"]["d2d4"] for answer in policies]
    stored = policy_of(first.teacher_policy)
    assert stored["e2e4"] / stored["d2d4"] == pytest.approx(odds[0] ** weak * odds[1] ** strong, rel=0.02)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_goes_on(chessmarro, run, stop):
    # Enough to keep the fastest machine busy until it is stopped.
    chessmarro.prepare(chessmarro.write("games.pgn.zst", 4 * TEST_GAMES.read_bytes()))
    command = "label", "out.parquet", "--model", run, "--threads", 1, "-o"
    with chessmarro.start(*command, "broken.parquet") as process:
        while not (chessmarro.folder / ".broken.parquet.journal").exists() and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.7)
        process.send_signal(stop)
    assert process.returncode != 0
    assert chessmarro(*command, "broken.parquet")["resumed"] > 0
    chessmarro(*command, "whole.parquet")
    assert (chessmarro.folder / "broken.parquet").read_bytes() == (
        chessmarro.folder / "whole.parquet"
    ).read_bytes()


def test_an_engines_flags_are_not_a_networks(chessmarro):
    command = "label", TEST_GAMES, "-o", "out.parquet"
    assert "--nodes" in chessmarro.fails(*command, "--model", "starter", "--nodes", 5, status=2)
    assert "--model" in chessmarro.fails(*command, "--nodes", 5, "--lookahead")
    assert "EPD" in chessmarro.fails("label", TEST_GAMES, "-o", "out.epd", "--model", "starter")


def test_a_pupil_that_only_imitates_is_not_judged_by_the_players_moves(chessmarro, dataset, run):
    chessmarro("label", dataset, "--limit", 1000, "--model", run, "-o", "taught.parquet")
    flags = "taught.parquet", "--config", "tiny", "--steps", 4, "--force", "-o", "pupil"
    chosen = [chessmarro("train", *flags, "--set", f"teacher_weight={share}") for share in (0.75, 1)]
    assert [summary["is_chosen_by_held_out"] for summary in chosen] == [True, False]
