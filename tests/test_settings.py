"""A score is that of the file that it is printed for, at the setting that is printed beside it."""

import csv
import json

import chess
import lc0
import numpy as np
import onnx
import pytest
import scorer
from conftest import ROOT, START, TEST_GAMES, settings
from server import Server

BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1"
SOME_GAMES = TEST_GAMES, "--limit", 400


def without_our_metadata(file):
    graph = onnx.load(file)
    del graph.metadata_props[:]
    onnx.save(graph, bare := file.with_stem("bare"))
    return bare


@pytest.mark.parametrize(
    "model, flags, tolerance",
    [
        ("starter", [], 1e-4),
        ("starter", ["--elo", "best"], 1e-4),
        ("lc0", [], 1e-4),
        ("run", ["--precision", "int8"], 0.004),
    ],
)
def test_an_export_is_scored_as_onnxruntime_runs_it(chessmarro, run, model, flags, tolerance):
    model = {"run": run, "lc0": chessmarro.write("lc0", lc0.random_file(True, False, True))}.get(model, model)
    chessmarro("export", model, "-o", "export.onnx", *flags)
    _, rows = chessmarro.prepare(*SOME_GAMES)
    boards = [chess.Board(fen) for fen in rows.fen]
    answers = scorer.answers(chessmarro.folder / "export.onnx", boards)
    losses = [
        -np.log(policy[chess.Move.from_uci(move)])
        for (policy, _), move in zip(answers, rows.move, strict=True)
    ]
    (result,) = chessmarro("eval", "export.onnx", "--on", "out.parquet")["results"]
    assert result["log_loss"] == pytest.approx(np.mean(losses), abs=tolerance)
    assert result["setting"]["inputs"] == [] and not result["setting"]["players_ratings"]


def test_every_command_tells_an_export_only_what_it_has_inputs_for(chessmarro):
    chessmarro("export", "starter", "-o", "plain.onnx", "--elo", 1200)
    bare = without_our_metadata(chessmarro.folder / "plain.onnx")
    asked = "startpos", "--moves", "e4 e5 Nf3 Nc6", "--clock", 5
    expected = chessmarro("predict", bare, *asked)["policy"]
    assert chessmarro("predict", "plain.onnx", *asked)["policy"] == pytest.approx(expected, abs=1e-4)
    searched = [chessmarro("predict", file, *asked, "--nodes", 30)["visits"] for file in ["plain.onnx", bare]]
    assert searched[0] == searched[1]
    assert "fixed when it was exported" in chessmarro.fails("predict", "plain.onnx", START, "--elo", 2000)
    with Server(chessmarro, "class") as server:
        server.teacher("PUT", "models/plain", (chessmarro.folder / "plain.onnx").read_bytes())
        request = {"model": "plain", "fens": [START], "moves": [["e2e4", "e7e5", "g1f3", "b8c6"]]}
        (answer,) = server.teacher("POST", "evaluate", request)
    assert {row["move"]: row["share"] for row in answer["policy"]} == pytest.approx(expected, abs=1e-4)

    chessmarro("export", "starter", "-o", "rated.onnx", "--elo-input")
    rated = chessmarro("predict", "rated.onnx", *asked, "--elo", 1200)["policy"]
    assert rated == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("flags, elo", [([], 1600), (["--elo", "best"], "best")])
def test_eval_predict_and_export_ask_for_best_play_only_when_told_to(chessmarro, flags, elo):
    lines = (ROOT / "infer/suites/pre-mate.epd").read_text().splitlines()[::7]
    suite = chessmarro.write("suite.epd", "\n".join(lines))
    right = [[move.uci() for move in chess.Board.from_epd(line)[1]["bm"]] for line in lines]
    report = chessmarro(
        "eval", "starter", "--on", suite, *flags, "--csv", "scores.csv", "--html", "page.html"
    )
    (result,) = report["results"]
    predicted = chessmarro("predict", "starter", suite, *flags)
    hits = [answer["move"] in moves for answer, moves in zip(predicted["predictions"], right, strict=True)]
    assert result["top1"] == pytest.approx(np.mean(hits))
    exported = chessmarro("export", "starter", "-o", "plain.onnx", *flags)
    assert result["setting"]["elo"] == predicted["setting"]["elo"] == exported["setting"]["elo"] == elo
    with (chessmarro.folder / "scores.csv").open() as file:
        assert {row["setting"] for row in csv.DictReader(file)} == {f"elo {elo}, with the game if known"}
    assert f"elo {elo}, with the game if known" in (chessmarro.folder / "page.html").read_text()


def test_a_result_names_its_filters(chessmarro):
    report = chessmarro("eval", "starter-1", "--on", *SOME_GAMES, "--min-ply", 10)
    assert report["filters"] == ["moves from ply 10", "the first 400 positions"]
    assert "moves from ply 10" in chessmarro.run("eval", "starter-1", "--on", *SOME_GAMES, "--min-ply", 10)


def test_every_report_of_scores_names_a_precision_other_than_fp32(chessmarro):
    job = "eval", "starter", "--on", "classics", "--csv", "scores.csv", "--html", "page.html"
    assert "precision" not in chessmarro(*job)["results"][0]["setting"]
    (result,) = chessmarro(*job, "--precision", "int16", "--force")["results"]
    assert result["setting"]["precision"] == "int16"
    for name in "scores.csv", "page.html":
        assert "with the game if known, int16" in (chessmarro.folder / name).read_text()


@pytest.mark.parametrize("suite", ["pre-mate", "classics"])
def test_a_built_in_suite_can_be_written_out(chessmarro, suite):
    chessmarro.prepare(suite)
    written, built_in = (
        chessmarro("eval", "starter-2", "--on", name)["results"] for name in ["out.parquet", suite]
    )
    assert written == built_in


def test_a_head_that_was_never_trained_gives_no_number(chessmarro):
    _, rows = chessmarro.prepare(*SOME_GAMES)
    for name, column in [("moves", "move"), ("values", "value")]:
        rows[["fen", column]].to_csv(chessmarro.folder / f"{name}.csv", index=False)
        chessmarro(
            "train",
            f"{name}.csv",
            "--eval-side",
            "mover",
            "--eval-unit",
            "value",
            "-o",
            name,
            "--config",
            "tiny",
            "--steps",
            5,
            *settings("batch_size=32"),
        )
    chessmarro("export", "moves", "-o", "moves.onnx")
    for model in ["moves", "moves.onnx"]:
        assert chessmarro("predict", model, BACK_RANK)["value"] is None
    (result,) = chessmarro("eval", "moves", "--on", "out.parquet")["results"]
    assert result["value_mse"] is None and result["value_calibration_error"] is None
    chessmarro("predict", "moves", "out.parquet", "-o", "answers.parquet")
    assert chessmarro.prepare("answers.parquet")[1].value.isna().all()

    card = chessmarro("publish", "values", "--to", "out", "--dry-run")["card"]
    assert "trained on no moves" in card and "top-1" not in card.lower() and "move prediction" not in card


def test_a_player_plays_alike_whatever_its_opponent_is_set_to(chessmarro):
    def first_replies(opponent):
        players = "starter,elo=1600,name=fixed", f"starter,elo={opponent},name=other"
        chessmarro("tournament", *players, "--nodes", 1, "--games", 80, "--max-plies", 9, "-o", opponent)
        text = (chessmarro.folder / opponent / "games.jsonl").read_text()
        games = [json.loads(line) for line in text.splitlines()[1:]]
        return {game["round"]: game["moves"] for game in games if game["white"] == 0}

    assert len(weak := first_replies("800")) == 40 and weak == first_replies("best")


@pytest.mark.slow
def test_no_rating_loses_to_a_lower_one(chessmarro):
    ratings = [800, 1200, 1600, 2000, 2400, "best"]
    players = [f"starter,elo={rating},name={rating}" for rating in ratings]
    chessmarro("tournament", *players, "--nodes", 1, "--games", 200, "-o", "cup")
    text = (chessmarro.folder / "cup/games.jsonl").read_text()
    leads = np.zeros((len(ratings), len(ratings)))
    for game in map(json.loads, text.splitlines()[1:]):
        leads[game["white"], game["black"]] += game["result"]
    assert ((leads - leads.T)[np.tril_indices(len(ratings), -1)] > 0).all()


def test_predict_takes_a_built_in_suite_and_names_the_rating_that_it_used(chessmarro):
    answers = chessmarro("predict", "starter", "classics")
    (result,) = chessmarro("eval", "starter", "--on", "classics")["results"]
    assert len(answers["predictions"]) == result["positions"]
    assert answers["setting"] == result["setting"] and not answers["setting"]["players_ratings"]
