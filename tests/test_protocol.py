"""Scoring as the Maia papers do, and what `eval` writes for a paper."""

import csv
import random

import chess
import chess.pgn
import pandas as pd
import pytest
from conftest import TEST_GAMES
from scipy import stats


def games_with_clocks(count):
    """Random games, in which a clock can fall under 30 seconds and rise again. Every third has no clocks."""
    draw = random.Random(1)
    for number in range(count):
        game = chess.pgn.Game(
            {"Result": "1-0", "TimeControl": "60+5", "WhiteElo": "1549", "BlackElo": "1550"}
        )
        node, board, clocks = game, chess.Board(), [60, 60]
        while board.ply() < 40 and not board.is_game_over():
            node = node.add_variation(draw.choice(list(board.legal_moves)))
            clocks[board.turn] = max(1, clocks[board.turn] + draw.randint(-9, 5))
            if number % 3:
                node.set_clock(clocks[board.turn])
            board.push(node.move)
        yield game


def kept_by_maia(game):
    clocks = [60, 60]
    for node in game.mainline():
        board = node.parent.board()
        if clocks[board.turn] < 30:
            return
        if board.ply() >= 10:
            yield board.board_fen(), node.move.uci()
        clocks[board.turn] = node.clock() or 60


def test_the_protocol_keeps_what_python_chess_keeps_and_the_rows_add_up(chessmarro, run):
    games = list(games_with_clocks(30))
    chessmarro.write("games.pgn", "\n\n".join(map(str, games)))
    flags = "--protocol", "maia", "--positions", "rows.csv", "--table", "table.md", "--rating-band", 50
    (result,) = chessmarro("eval", run, "--on", "games.pgn", *flags)["results"]
    with open(chessmarro.folder / "rows.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    expected = [position for game in games for position in kept_by_maia(game)]
    assert 400 < len(expected) < 800
    assert [(row["fen"].split()[0], row["right_moves"]) for row in rows] == expected
    assert result["top1"] == pytest.approx(sum(row["move"] == row["right_moves"] for row in rows) / len(rows))
    assert result["log_loss"] == pytest.approx(sum(float(row["log_loss"]) for row in rows) / len(rows))
    assert f"{result['top1']:.1%}" in (chessmarro.folder / "table.md").read_text()
    assert "1500" in str(result["groups"]) and "1550" in str(result["groups"])


def test_each_band_of_ratings_has_its_own_paired_test(chessmarro, run):
    games = list(games_with_clocks(20))
    chessmarro.write("games.pgn", "\n\n".join(map(str, games)))
    flags = "--on", "games.pgn", "--positions", "rows.csv", "--rating-band", 50
    (comparison,) = chessmarro("eval", f"{run},name=ours", "classic,nodes=20", *flags)["comparisons"]
    rows = pd.read_csv(chessmarro.folder / "rows.csv")
    hits = rows.pivot(index=["rating", "game", "ply"], columns="model", values="is_right").astype(int)
    leads = hits["ours"] - hits["classic (nodes=20)"]
    assert [band["name"] for band in comparison["by_rating"]] == ["1500-1549", "1550-1599"]
    for band, (_, lead) in zip(comparison["by_rating"], leads.groupby("rating"), strict=True):
        only = [(lead == 1).sum(), (lead == -1).sum()]
        by_games = 2 * stats.norm.sf(abs(lead.sum()) / (lead.groupby("game").sum() ** 2).sum() ** 0.5)
        assert (band["only_right"], band["difference"]) == (only, pytest.approx(lead.mean()))
        assert band["p_value"] == pytest.approx(max(stats.binomtest(only[0], sum(only)).pvalue, by_games))


def test_a_models_own_settings_are_the_flags_for_it_alone(chessmarro, run):
    suite = "--on", TEST_GAMES, "--limit", 60
    both = chessmarro("eval", f"{run},elo=2200,name=strong", run, *suite)["results"]
    (alone,) = chessmarro("eval", run, "--elo", 2200, *suite)["results"]
    assert [result["model"] for result in both] == ["strong", str(run)]
    assert both[0]["log_loss"] == alone["log_loss"] != both[1]["log_loss"]
    assert "the settings are" in chessmarro.fails("eval", f"{run},colour=red", *suite)


def test_checkpoints_are_listed_by_their_steps(chessmarro, run):
    table = chessmarro.run("eval", run, "--checkpoints", "--on", TEST_GAMES, "--limit", 60)
    steps = [int(line.split()[3]) for line in table.splitlines()[1:11]]
    assert steps == list(range(20, 201, 20))
