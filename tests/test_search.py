"""Search in `predict`, `eval`, `label` and `selfplay`."""

import signal
import time

import chess
import pandas as pd
import pytest
from conftest import START, TEST_GAMES, settings, slow

SELFPLAY = "--games", 12, "--nodes", 6, "--max-plies", 40, "--concurrency", 3


def test_predict_gives_the_mate_and_the_visits(chessmarro):
    for model in ["starter", "classic"]:
        answer = chessmarro("predict", model, "8/k1P5/2K5/8/8/8/8/8 w - -", "--nodes", 3000)
        assert (answer["move"], answer["mate"], answer["value"], len(answer["line"])) == ("c7c8r", 2, 1, 3)
    answer = chessmarro("predict", "starter", START, "--nodes", 50)
    assert sum(answer["visits"].values()) == 49 and sum(answer["policy"].values()) == pytest.approx(1)
    assert chessmarro("predict", "starter", "7k/6Q1/6K1/8/8/8/8/8 b - -", "--nodes", 9)["move"] is None


def test_a_file_is_searched_as_its_positions_are(chessmarro):
    _, rows = chessmarro.prepare(TEST_GAMES, "--limit", 30)
    answers = chessmarro("predict", "starter", "out.parquet", "--level", 3, "--seed", 4)["predictions"]
    assert [answer["fen"] for answer in answers] == list(rows["fen"])
    assert all(
        chess.Move.from_uci(answer["move"]) in chess.Board(answer["fen"]).legal_moves for answer in answers
    )


@pytest.mark.parametrize("name, every", [("generated/puzzles", 1), slow("puzzles/lichess-puzzles", 40)])
def test_search_solves_mates(chessmarro, find, name, every):
    table = pd.read_csv(find(f"{name}.csv.zst"))
    table[table["Themes"].str.contains(r"\bmateIn[12]\b")].iloc[::every].to_csv(
        chessmarro.folder / "mates.csv", index=False
    )
    bare, searched = (
        chessmarro("eval", "starter", "--on", "mates.csv", "--nodes", n)["results"][0] for n in (1, 800)
    )
    assert bare["puzzles_solved"] < searched["puzzles_solved"] > 0.97


def test_classic_is_the_teacher_where_no_engine_is_named(chessmarro):
    chessmarro.write("in.epd", "k7/8/1K6/8/8/8/8/7R w - -\n4k3/8/8/3q4/4P3/8/8/4K3 w - -\n")
    report = chessmarro("label", "in.epd", "-o", "out.parquet", "--nodes", 3000, "--multipv", 2)
    rows = pd.read_parquet(chessmarro.folder / "out.parquet")
    assert "classic" in report["engine"] and list(rows["move"]) == ["h1h8", "e4d5"] and rows["value"][0] == 1


def test_selfplay_resumes_and_can_be_trained_on(chessmarro):
    report = chessmarro("selfplay", "-o", "whole.parquet", *SELFPLAY)
    journal = chessmarro.folder / ".cut.parquet.games"
    with chessmarro.start("selfplay", "-o", "cut.parquet", *SELFPLAY, "--json") as process:
        while process.poll() is None and (not journal.exists() or journal.read_text().count("\n") < 2):
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert chessmarro("selfplay", "-o", "cut.parquet", *SELFPLAY)["resumed"] > 0 and not journal.exists()
    whole, cut = (pd.read_parquet(chessmarro.folder / f"{name}.parquet") for name in ("whole", "cut"))
    assert whole.equals(cut) and len(whole) == report["positions"] and whole["game"].nunique() == 12
    assert whole.groupby("game")["fen"].last().nunique() == 12
    for row in whole.itertuples():
        shares = {uci: float(share) for uci, share in (entry.split(":") for entry in row.policy.split())}
        assert sum(shares.values()) == pytest.approx(1, abs=1e-4) and row.move in shares
        assert set(shares) <= {move.uci() for move in chess.Board(row.fen).legal_moves}
    assert whole["policy"].str.contains(" ").mean() > 0.3
    assert (
        chessmarro(
            "train", "whole.parquet", "-o", "run", "--config", "tiny", "--steps", 2, *settings("batch_size=8")
        )["steps"]
        == 2
    )
