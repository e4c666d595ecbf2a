"""The wheel, which `make test` builds and installs."""

import doctest
import inspect
import math
import os
import pickle
import re
import signal
import subprocess
import threading
from collections import Counter

import chess
import numpy as np
import pandas as pd
import pytest
import torch
from conftest import SAMPLE, TEST_GAMES
from torch.utils.data import DataLoader

import chessmarro as package
from bench.peers import encoding


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    path = tmp_path_factory.mktemp("small") / "games.parquet"
    package.prepare(TEST_GAMES, output=path, limit=9_001)
    return path


def seen(batches):
    return Counter(
        (np.asarray(planes).tobytes(), int(move), str(float(value)))
        for batch in batches
        for planes, move, value in zip(*batch, strict=True)
    )


def test_the_modules_example_runs():
    assert doctest.testmod(package) == (0, 3)


def test_a_pass_is_python_chesss_encoding_of_every_row_once(small):
    rows = pd.read_parquet(small)
    expected = [
        (
            encoding.planes(chess.Board(row.fen)),
            encoding.policy_index(chess.Move.from_uci(row.move)),
            row.value,
        )
        for row in rows.itertuples()
    ]
    assert np.array_equal(package.encode(rows["fen"]), [planes for planes, _, _ in expected])
    whole = package.Batches(small, 500, split="all")
    assert seen(whole) == seen([zip(*expected, strict=True)]) and len(list(whole)) == len(whole) == 19
    train, validation = (package.Batches(small, 500, split=split) for split in ["train", "validation"])
    # Small data holds out several folds, and repeats of their positions are in neither part.
    assert validation.positions in rows["fold"].value_counts().sort_index().cumsum().tolist()
    parts = seen(train) + seen(validation)
    held_out = {row[0] for row in seen(validation)}
    assert parts <= seen(whole) and all(row[0] in held_out for row in seen(whole) - parts)
    first = next(iter(train)).move
    assert np.array_equal(first, next(iter(pickle.loads(pickle.dumps(train)))).move)
    train.set_epoch(1)
    assert not np.array_equal(first, next(iter(train)).move) and seen(train) + seen(validation) == parts


@pytest.mark.parametrize("split", ["train", "validation"])
def test_a_dataloaders_forked_workers_share_a_pass(small, split):
    batches, model = package.Batches(small, 64, split=split), package.load()
    expected, move = seen(batches), model.predict("startpos").move
    assert isinstance(next(iter(DataLoader(batches, batch_size=None))).planes, torch.Tensor)
    assert seen(DataLoader(batches, batch_size=None, num_workers=2, timeout=60)) == expected
    assert list(
        DataLoader(
            ["startpos"], num_workers=1, timeout=60, collate_fn=lambda fens: model.predict(fens[0]).move
        )
    ) == [move]


def test_rows_without_a_move_or_a_value_are_marked(tmp_path):
    (tmp_path / "a.csv").write_text(f"fen,move,value\n{chess.STARTING_FEN},e4,\n{chess.STARTING_FEN},,0.5\n")
    package.prepare(tmp_path / "a.csv", output=tmp_path / "a.parquet", eval_unit="value", eval_side="mover")
    (batch,) = package.Batches(tmp_path / "a.parquet", split="all")
    values = dict(zip(batch.move.tolist(), batch.value.tolist(), strict=True))
    assert values[-100] == 0.5 and math.isnan(values[564])


def test_a_model_predicts_as_the_command_does(chessmarro, run):
    board = chess.Board("r3k2r/8/8/8/8/8/p7/1N2K3 b kq - 0 1")
    for name, elo in [("starter", None), (run, 2400)]:
        predicted = package.load(name).predict(board, elo=elo)
        expected = chessmarro(
            "predict", name, board.fen(), "--device", "cpu", *(["--elo", elo] if elo else [])
        )
        assert (
            predicted.policy == pytest.approx(expected["policy"], abs=1e-4)
            and predicted.move == expected["move"]
        )
    assert package.move_at(board, package.move_index(board, "O-O-O")) == "e8c8"


def test_bad_input_raises_with_the_cause(tmp_path):
    for call, cause in [
        (lambda: package.encode(["startpos", "8/8 w"]), "position 1: broken FEN"),
        (lambda: package.encode([3]), "not int"),
        (lambda: package.move_at("startpos", 5000), "no legal move"),
        (lambda: package.Board("startpos", ["e5"]), "illegal move"),
        (lambda: package.load("starter-1").predict("startpos", elo=1500), "rating-aware"),
        (lambda: package.Batches(SAMPLE), "prepare"),
        (lambda: package.prepare("--help", output=tmp_path / "a.parquet"), "--help: there is no such file"),
        (lambda: package.train(SAMPLE, output=tmp_path / "run", tim="1s"), "--time"),
    ]:
        with pytest.raises(package.Error, match=cause):
            call()


def test_a_call_can_start_the_program_as_its_engine(tmp_path):
    done = package.run("label", TEST_GAMES, limit=20, nodes=50, output=tmp_path / "labelled.parquet")
    assert done["searched"] == 20


def test_an_interrupted_call_saves_its_run(small, tmp_path):
    def interrupt():
        while not (tmp_path / "report.html").exists():
            threading.Event().wait(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts a background job with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        package.train(small, output=tmp_path, config="tiny", time="5m", set={"mirror": True})
    assert (tmp_path / "checkpoints/last.safetensors").exists() and "mirror = true" in (
        tmp_path / "config.toml"
    ).read_text()


def test_each_command_has_examples_and_completes(chessmarro):
    commands = re.findall(r"^  (\w+)  ", chessmarro.run("--help").split("Options:")[0], re.MULTILINE)
    assert {"review", "completions"} < set(commands)
    for name in set(commands) - {"help"}:
        flags, examples = chessmarro.run(name, "--help").split("Examples:")
        assert f"chessmarro {name}" in examples
        assert all(flag in flags for flag in re.findall(r" (--[\w-]+)", examples)), name
    assert "level:3 " in chessmarro.run("tournament", "--help").split("Examples:")[0]
    script = chessmarro.run("completions", "bash")
    ask = 'COMP_WORDS=(chessmarro review --to-s); COMP_CWORD=2; _chessmarro chessmarro --to-s review; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash"], input=f"{script}\n{ask}", text=True) == "--to-scenarios\n"


def test_a_commands_function_names_and_explains_its_flags():
    for function in [package.prepare, package.train, package.finetune, package.sweep, package.eval]:
        parameters = inspect.signature(function).parameters
        assert {"min_rating", "force", "threads"} <= set(parameters) and "flags" not in parameters
        assert "min_rating: The lowest rating" in function.__doc__


def test_a_loaded_model_stands_for_its_file_until_that_changes(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    package.export(package.load(run), output="copy.safetensors")
    model = package.load("copy.safetensors")
    monkeypatch.chdir(tmp_path.parent)
    (result,) = package.eval(model, on="classics", limit=5)["results"]
    assert result["model"].endswith("copy.safetensors")
    package.export("starter", output=tmp_path / "copy.safetensors", force=True)
    with pytest.raises(package.Error, match="has changed"):
        package.eval(model, on="classics")


def test_soft_batches_have_each_moves_share(tmp_path):
    (tmp_path / "games.pgn").write_text("1. e4 *\n\n" * 3 + "1. d4 *\n")
    package.prepare(tmp_path / "games.pgn", output=tmp_path / "rows.parquet", dedupe=True)
    (batch,) = package.Batches(tmp_path / "rows.parquet", split="all", soft=True)
    places = [package.move_index("startpos", move) for move in ["e4", "d4"]]
    assert batch.move[0, places].tolist() == [0.75, 0.25] and batch.move.sum() == 1


def test_a_sweep_and_its_comparison_are_one_call_each(small, tmp_path):
    tiny = {"blocks": 0, "channels": 16, "batch_size": 32}
    swept = package.sweep(small, output=tmp_path, tried={"learning_rate": [0, 0.01]}, steps=20, set=tiny)
    compared = package.compare(tmp_path)
    assert compared["groups"] == swept["groups"] and "<svg" in compared.report.html
    assert [group["settings"]["optimizer.learning_rate"] for group in swept["groups"]] == [0.01, 0]
