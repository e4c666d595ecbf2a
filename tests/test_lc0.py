"""Lc0's networks, against a NumPy implementation, and as a MODEL in each command."""

import gzip
import itertools
import subprocess

import chess
import games
import lc0
import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLE, slow
from server import Server

import chessmarro as package
from bench.program import settings

MAIAS = {1100: 49.7, 1500: 51.6, 1900: 50.5}


@pytest.fixture
def small(chessmarro):
    return chessmarro.write("small.pb.gz", lc0.random_file(gated=True, convolutional=True, outcomes=True))


def assert_matches_numpy(path):
    plain, boards = lc0.Network(path), games.boards()
    for board, ours in zip(boards, package.load(path).predict_all(boards), strict=True):
        policy, value = plain(board)
        assert ours.policy.keys() == policy.keys() and abs(ours.value - value) < 1e-4
        assert max(abs(np.log(ours.policy[move] / policy[move])) for move in policy) < 1e-4, board


@pytest.mark.parametrize("rating", MAIAS)
def test_maia_matches_numpy(data, rating):
    assert_matches_numpy(data / f"networks/maia-{rating}.pb.gz")


@pytest.mark.parametrize("parts", [(False, False, False), (True, False, True), (False, True, False)])
def test_each_body_and_head_matches_numpy(chessmarro, parts):
    assert_matches_numpy(chessmarro.write("network.pb.gz", lc0.random_file(*parts)))


@pytest.mark.parametrize("rating", [slow(1100), 1500, slow(1900)])
def test_maia_scores_what_is_recorded(chessmarro, data, rating):
    _, rows = chessmarro.prepare(data / "games/lichess-recent.pgn.zst", "--limit", 140_000)
    rows = rows[::7]
    rows.to_parquet(chessmarro.folder / "seventh.parquet")
    chessmarro("predict", data / f"networks/maia-{rating}.pb.gz", "seventh.parquet", "-o", "answers.parquet")
    answers = pd.read_parquet(chessmarro.folder / "answers.parquet")
    top1 = 100 * np.mean(answers.move.to_numpy() == rows.move.to_numpy())
    print(f"maia-{rating}: {top1:.2f}%")
    assert len(rows) == 20_000 and abs(top1 - MAIAS[rating]) <= 0.2


@pytest.mark.parametrize(
    "format, name",
    [((3, 6), "transformer"), ((4, 3), "attention policy"), ((1, 3), "canonical"), ((7, 1), "Mish")],
)
def test_another_kind_is_refused_by_name(chessmarro, format, name):
    chessmarro.write("other.pb.gz", lc0.random_file(True, True, True, [format]))
    assert name in chessmarro.fails("predict", "other.pb.gz", "startpos")


def test_a_damaged_file_is_refused(chessmarro, small):
    whole = small.read_bytes()
    for content in [whole[: len(whole) // 2], gzip.compress(gzip.decompress(whole)[:-100])]:
        chessmarro.write("cut.pb.gz", content)
        assert "damaged" in chessmarro.fails("predict", "cut.pb.gz", "startpos")


def test_it_is_a_model_everywhere(chessmarro, small, dataset):
    after = "startpos", "--moves", "1. e4 e5 2. Nf3"
    policy = chessmarro("predict", small, *after)["policy"]
    for name, flags in [("copy.safetensors", []), ("copy.onnx", ["--context"])]:
        chessmarro("export", small, "-o", name, *flags)
        assert chessmarro("predict", name, *after)["policy"] == pytest.approx(policy, abs=1e-5)
    assert chessmarro("predict", small, *after, "--level", 2)["move"] in policy
    assert chessmarro("eval", small, "--on", "classics", "--nodes", 4)["results"][0]["positions"] > 0
    cup = chessmarro("tournament", small, "level:1", "--games", 2, "--nodes", 2, "-o", "cup")
    assert "small" in [item["name"] for item in cup["standings"]]
    chessmarro("review", SAMPLE, "--games", 1, "--model", small, "--nodes", 2, "-o", "review.html")
    briefly = "--steps", 3, *settings("batch_size=16", "validation_positions=16")
    chessmarro("train", dataset, "-o", "pupil", "--config", "tiny", "--teacher", small, *briefly)
    chessmarro("finetune", small, dataset, "-o", "tuned", *briefly, *settings("replay=0"))
    assert chessmarro("predict", "tuned", *after)["policy"] != policy
    with Server(chessmarro, "class") as server:
        server.teacher("PUT", "models/theirs", small.read_bytes())
        request = {"fens": [chess.STARTING_FEN], "moves": [["e2e4", "e7e5", "g1f3"]], "model": "theirs"}
        (answer,) = server.teacher("POST", "evaluate", request)
    assert {item["move"]: item["share"] for item in answer["policy"]} == pytest.approx(policy, abs=1e-5)


@pytest.mark.parametrize("option, is_told", [("Nodes value 1", False), ("Hash value 16", True)])
def test_on_a_uci_clock_it_says_how_to_play_like_a_person(chessmarro, small, option, is_told):
    with chessmarro.start("uci", small, stdin=subprocess.PIPE) as engine:
        commands = f"setoption name {option}", "position startpos", "go wtime 500 btime 500"
        print(*commands, sep="\n", file=engine.stdin, flush=True)
        said = "".join(itertools.takewhile(lambda line: not line.startswith("bestmove"), engine.stdout))
    assert ("set the option Nodes to 1" in said) == is_told
