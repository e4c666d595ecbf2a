"""What is reported as held out was not trained on, and the network that is kept is the best by it."""

import json
import random

import pytest
from conftest import SAMPLE, START, settings, slow

from bench.reviewing import games_in

TINY = "--config", "tiny"


@pytest.fixture(scope="module")
def games():
    return [game for game, _ in zip(games_in(SAMPLE), range(300), strict=False)]


def pgn(games, shorter_by=0, dates=None):
    texts = []
    for number, game in enumerate(games):
        moves = [move.uci() for move in game.mainline_moves()]
        date = f'[Date "{dates[number]}"]\n' if dates else ""
        texts.append(f'[Event "?"]\n{date}\n{" ".join(moves[: len(moves) - shorter_by])} *\n\n')
    return "".join(texts)


def losses(run):
    return [json.loads(line)["val_log_loss"] for line in (run / "metrics.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("mix", [[], ["--mix", "1,1"]])
def test_games_from_two_sources_are_not_on_both_sides(chessmarro, games, mix):
    chessmarro.write("whole.pgn", pgn(games[:60]))
    chessmarro.write("short.pgn", pgn(games[:60], shorter_by=1))
    done = chessmarro("train", "whole.pgn", "short.pgn", *mix, "-o", "run", *TINY, "--steps", 3)
    assert "repeating held-out" in chessmarro.messages
    for suite in ["whole.pgn", "short.pgn"]:
        report = chessmarro("eval", "run", "--on", suite, "--held-out")
        (result,) = report["results"]
        assert result["overlap"]["seen"] == result["overlap"]["seen_openings"] < result["positions"] / 5
        assert not [warning for warning in report["warnings"] if "training data" in warning]
        assert not mix or suite != "whole.pgn" or result["positions"] == done["val_positions"]


def test_held_out_means_the_runs_games_in_any_file(chessmarro, games, run):
    chessmarro.write("subset.pgn", pgn(games[:150]))
    _, rows = chessmarro.prepare("subset.pgn")
    chessmarro("export", run, "-o", "run.onnx")
    for model in [run, "run.onnx"]:
        (result,) = chessmarro("eval", model, "--on", "subset.pgn", "--held-out")["results"]
        assert result["positions"] == (rows.fold == 0).sum() > 0
    rows[rows.fold > 0].to_parquet(chessmarro.folder / "trained.parquet")
    assert "was held out" in chessmarro.fails("eval", run, "--on", "trained.parquet", "--held-out")
    # Under other ids, the games that fall in fold 0 are some that the run trained on.
    rows.assign(game=rows.game + 1000)[["game", "fen", "move"]][rows.fold > 0].to_csv(
        chessmarro.folder / "ids.csv"
    )
    assert (chessmarro.prepare("ids.csv")[1].fold == 0).any()
    assert "was held out" in chessmarro.fails("eval", run, "--on", "ids.csv", "--held-out")


@pytest.mark.parametrize("count, seed", [(30, 0), (30, 1), (300, 2), slow(3000, 3)])
def test_the_best_network_is_kept_however_long_the_run(chessmarro, count, seed):
    lengths = [("--epochs", min(60, 30_000 // count)), ("--steps", 20_000), ("--time", "4m")]
    length = random.Random(seed).choice(lengths)
    _, rows = chessmarro.prepare(SAMPLE, "--limit", 70 * count)
    done = chessmarro("train", "out.parquet", "-o", "run", *TINY, *length, "--seed", seed)
    # So small a network needs far longer to learn 3,000 games by heart.
    if count < 3000:
        assert done["stopped_improving"]
        assert "by heart" in chessmarro.messages and "finetune" in chessmarro.messages
    assert done["val_positions"] >= min(len(rows) // 5, 2000)
    (kept,) = chessmarro("eval", "run", "--on", "out.parquet", "--held-out")["results"]
    assert kept["log_loss"] == pytest.approx(min(losses(chessmarro.folder / "run")), abs=0.005)
    assert kept["log_loss"] < done["guessing_log_loss"]


def test_a_run_can_be_left_to_get_worse_and_still_keeps_its_best(chessmarro):
    chessmarro.prepare(SAMPLE, "--limit", 1500)
    command = (
        "train",
        "out.parquet",
        "-o",
        "run",
        *TINY,
        "--steps",
        150,
        *settings("stop_when_worse=false", "snapshots=0"),
    )
    done = chessmarro(*command)
    seen = losses(chessmarro.folder / "run")
    assert done["steps"] == 150 and done["val_log_loss"] == min(seen) < seen[-1] - 0.3
    (chessmarro.folder / "run/model.safetensors").unlink()
    assert "best model is missing" in chessmarro.fails(*command, "--resume")


def test_a_finished_run_gets_its_lost_model_back(chessmarro, dataset):
    command = "train", dataset, "-o", "run", *TINY, "--steps", 5, *settings("validation_positions=100")
    chessmarro(*command)
    model = chessmarro.folder / "run/model.safetensors"
    content = model.read_bytes()
    for spoil in [model.unlink, lambda: model.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))]:
        spoil()
        chessmarro(*command, "--resume")
        assert model.read_bytes() == content


def test_a_flipped_bit_is_found_anywhere_in_a_model_or_a_checkpoint(chessmarro, dataset):
    command = "train", dataset, "-o", "run", *TINY, "--steps", 2, *settings("validation_positions=10")
    chessmarro(*command)
    chessmarro("export", "run", "-o", "net.pth")
    rng = random.Random(0)
    for name, arguments in [
        ("run/model.safetensors", ["predict", "run", START]),
        ("run/checkpoints/last.safetensors", [*command, "--resume"]),
        ("net.pth", ["predict", "net.pth", START]),
    ]:
        content = (chessmarro.folder / name).read_bytes()
        in_header = [content.index(b"steps") + 7 + name.endswith("safetensors")]
        for place in [*in_header, *rng.sample(range(len(content) // 2, len(content) * 6 // 10), 3)]:
            chessmarro.write(name, content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
            assert "damaged" in chessmarro.fails(*arguments), (name, place)
        chessmarro.write(name, content)


def test_move_values_without_values_give_a_plain_loss(chessmarro):
    _, rows = chessmarro.prepare(SAMPLE, "--limit", 1500)
    rows.assign(value=None, result=None, move_values=rows.move + ":0.5").to_csv(chessmarro.folder / "in.csv")
    for backend in ["native", "libtorch"]:
        chessmarro(
            "train",
            "in.csv",
            "-o",
            backend,
            *TINY,
            "--steps",
            5,
            "--backend",
            backend,
            *settings("move_values=true"),
        )
        last = (chessmarro.folder / backend / "metrics.jsonl").read_text().splitlines()[-1]
        assert 2 < json.loads(last)["loss"] < 5


def test_a_fine_tune_is_judged_on_the_latest_games_and_past_the_opening(chessmarro, games):
    days = [f"2024.{1 + number // 4:02}.{1 + number % 4:02}" for number in range(40)]
    random.Random(0).shuffle(days)
    chessmarro.write("mine.pgn", pgn(games[:40], dates=days))
    done = chessmarro("finetune", "starter-1", "mine.pgn", "-o", "run", *settings("replay=0"))
    _, rows = chessmarro.prepare("mine.pgn")
    later = rows[rows.date >= done["held_out_from"]]
    assert 0.1 < len(later) / len(rows) < 0.34 and done["cross_validated"]
    before, after, change = done["before"]["held_out"], done["after"]["held_out"], done["change"]
    assert change["positions"] == after["positions"] == len(later)
    assert change["top1"]["mean"] == pytest.approx(after["top1"] - before["top1"])
    gain = after["top1_from_ply_10"] - before["top1_from_ply_10"]
    assert change["from_ply_10"]["top1"]["mean"] == pytest.approx(gain)
    results = chessmarro("eval", "starter-1", "run", "--on", "mine.pgn", "--held-out")["results"]
    assert [result["top1"] for result in results] == pytest.approx([before["top1"], after["top1"]], abs=0.003)
