"""`eval`, against python-chess, onnxruntime, SciPy and Stockfish."""

import csv
import io
import os
from html.parser import HTMLParser

import chess
import chess.engine
import chess.pgn
import numpy as np
import pytest
import scorer
import zstandard
from conftest import ROOT, START, TEST_GAMES, Program, settings, slow
from scipy import optimize, stats

from bench.data import stockfish

# Every so many lines, and mates of up to so many moves: python-chess is too slow for all of them.
EVERY, DEPTH = (int(word) for word in os.environ.get("CHESSMARRO_ORACLE", "40 2").split())
EVERY_PUZZLE = 1 if EVERY == 1 else 2 * EVERY
TWO_MATES = "6k1/5ppp/8/8/8/8/8/RR4K1 w - - 0 1"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("exported"))
    program("export", "starter-1", "-o", "starter-1.onnx")
    return program.folder / "starter-1.onnx"


def result_of(chessmarro, *arguments):
    (result,) = chessmarro("eval", "starter-1", "--on", *arguments)["results"]
    return result


def assert_close(result, expected):
    # The two runtimes may order a near tie differently.
    assert {name: result[name] for name in expected} == pytest.approx(
        expected, abs=1e-4 + 1 / result["positions"]
    )


@pytest.mark.parametrize(
    "name",
    ["generated/mates", "generated/best-moves", "mates/KRvK1000", "mates/bratko-kopec"]
    + [slow(f"mates/{name}") for name in ["matetrack", "matetrackpv", "mates2000", "wac"]],
)
def test_epd_suites_score_as_python_chess_does(chessmarro, find, exported, name):
    lines = find(f"{name}.epd").read_text().splitlines()
    text = "\n".join(line for number, line in enumerate(lines) if number < 100 or number % EVERY == 0)
    boards, rights, targets = zip(*scorer.epd_positions(text, DEPTH), strict=True)
    policies, values = zip(*scorer.answers(exported, boards), strict=True)
    result = result_of(chessmarro, chessmarro.write("suite.epd", text), "--mate-depth", DEPTH)
    assert result["positions"] == len(boards)
    if any(rights):
        assert_close(result, scorer.scores(policies, rights))
    else:
        assert result["top1"] is None and "--mate-depth" in chessmarro.messages
    if targets[0]:
        assert result["value_mse"] == pytest.approx(np.mean(np.subtract(values, targets) ** 2), abs=1e-4)


@pytest.mark.parametrize(
    "name, every",
    [
        ("generated/puzzles", 1),
        slow("puzzles/lichess-puzzles", EVERY_PUZZLE),
        slow("puzzles/lichess-puzzles-mate2-mate3", EVERY_PUZZLE),
    ],
)
def test_puzzles_score_as_python_chess_does(chessmarro, find, exported, name, every):
    header, *lines = zstandard.open(find(f"{name}.csv.zst"), "rt").read().splitlines()
    text = "\n".join([header, *lines[::every]])
    ratings, puzzles = zip(*scorer.puzzles(text, DEPTH), strict=True)
    boards, rights, _ = zip(*(step for puzzle in puzzles for step in puzzle), strict=True)
    policies = [policy for policy, _ in scorer.answers(exported, boards)]
    choices = iter(next(iter(policy)) for policy in policies)
    solved = [sum(next(choices) not in line for _, _, line in puzzle) == 0 for puzzle in puzzles]
    result = result_of(chessmarro, chessmarro.write("puzzles.csv", text), "--mate-depth", DEPTH)
    assert_close(result, scorer.scores(policies, rights) | {"puzzles": len(puzzles)})
    assert result["puzzles_solved"] == pytest.approx(np.mean(solved), abs=1.01 / len(solved))

    count = round(result["puzzles_solved"] * len(solved))
    assert result["puzzles_solved_interval"] == pytest.approx(
        stats.binomtest(count, len(solved)).proportion_ci(method="wilson")
    )
    rating = optimize.brentq(
        lambda rating: np.sum(1 / (1 + 10 ** ((np.array(ratings) - rating) / 400))) - count, 0, 4000
    )
    assert result["puzzle_rating"] == pytest.approx(rating, abs=0.1)
    groups = {(group["split"], group["name"]): group for group in result["groups"]}
    assert groups["theme", "mateIn2"]["puzzles"] == text.count("mateIn2")
    assert groups["rating", "1200-1599"]["puzzles"] == sum(1200 <= rating < 1600 for rating in ratings)


@pytest.fixture(scope="module")
def suite():
    lines = (ROOT / "infer/suites/pre-mate.epd").read_text().splitlines()
    return [chess.Board.from_epd(line) for line in lines]


def test_the_solver_finds_the_built_in_suites_answers_anew(chessmarro, suite):
    bare = chessmarro.write("bare.epd", "".join(f"{board.epd()} bm #3;\n" for board, _ in suite))
    solved, stored = result_of(chessmarro, bare), result_of(chessmarro, "pre-mate", "--mate-depth", 0)
    assert solved == stored and [group["positions"] for group in solved["groups"][:3]] == [300] * 3


def test_a_limit_keeps_the_built_in_suites_mix_of_mates(chessmarro):
    limited = result_of(chessmarro, "pre-mate", "--limit", 30)
    assert [group["positions"] for group in limited["groups"][:3]] == [10] * 3


@pytest.mark.parametrize("every, positions", [(14, 60), slow(1, 300)])
def test_the_solver_agrees_with_stockfish(chessmarro, suite, every, positions):
    """On the built-in suite, and on positions further from mate."""
    with chess.engine.SimpleEngine.popen_uci(stockfish()) as engine:
        for board, operations in suite[::every]:
            distance, keys = operations["dm"], set(operations["bm"])
            others = [move for move in board.legal_moves if move not in keys]
            for key in keys:
                found = engine.analyse(
                    board, chess.engine.Limit(mate=distance, nodes=5_000_000), root_moves=[key]
                )
                assert found["score"].relative.mate() == distance, (board.fen(), key)
            if others:
                found = engine.analyse(board, chess.engine.Limit(nodes=10_000), root_moves=others)
                assert not 0 < (found["score"].relative.mate() or 0) <= distance, board.fen()
        _, rows = chessmarro.prepare(TEST_GAMES, "--pre-mate", 8, "--limit", positions)
        found = [
            engine.analyse(chess.Board(fen), chess.engine.Limit(nodes=30_000))["score"].relative.mate()
            for fen in rows.fen
        ]
    for name, wanted in [("short", True), ("long", False)]:
        fens = [fen for fen, mate in zip(rows.fen, found, strict=True) if (0 < (mate or 0) <= 3) == wanted]
        result = result_of(
            chessmarro, chessmarro.write(f"{name}.epd", "".join(f"{fen} bm #3;\n" for fen in fens))
        )
        # At this budget Stockfish overlooks a quiet mate now and then, but never invents one.
        assert len(fens) >= positions / 3 and (
            result["move_positions"] == len(fens) if wanted else result["move_positions"] < len(fens) / 10
        )


def test_the_classics_replay_to_mate(chessmarro):
    file = io.StringIO((ROOT / "infer/suites/classics.pgn").read_text())
    games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert len(games) > 15 and all(not game.errors and game.end().board().is_checkmate() for game in games)
    assert result_of(chessmarro, "classics")["positions"] == 3 * len(games)
    assert result_of(chessmarro, "Classics", "--pre-mate", 1)["positions"] == len(games)


def test_any_fastest_mate_is_right_and_a_slower_one_is_not(chessmarro):
    policy = chessmarro("predict", "starter-1", TWO_MATES)["policy"]
    both = pytest.approx(policy["a1a8"] + policy["b1b8"], abs=1e-5)
    for name, text, flags in [
        ("one.epd", f"{TWO_MATES} bm Ra8#;", []),
        ("both.epd", f"{TWO_MATES} bm Ra8# Rb8#;", ["--mate-depth", 0]),
        ("game.pgn", f'[FEN "{TWO_MATES}"]\n\n1. Rb8# 1-0', ["--pre-mate", 1]),
        ("slow.pgn", f'[FEN "{TWO_MATES}"]\n\n1. Kg2 Kh8 2. Rb8# 1-0', ["--pre-mate", 2, "--max-ply", 0]),
    ]:
        assert result_of(chessmarro, chessmarro.write(name, text), *flags)["right_probability"] == both, name
    whole_game = result_of(chessmarro, "slow.pgn", "--max-ply", 1)
    assert whole_game["top1"] <= 0.5 and all(
        group["split"] != "mate_distance" for group in whole_game["groups"]
    )
    avoid = result_of(chessmarro, chessmarro.write("avoid.epd", f"{TWO_MATES} am Ra8#;"))
    assert avoid["right_probability"] == pytest.approx(1 - policy["a1a8"], abs=1e-5)
    rook = result_of(chessmarro, chessmarro.write("rook.epd", "8/k1P5/2K5/8/8/8/8/8 w - - dm 2;"))
    assert (rook["move_positions"], rook["top3"]) == (1, 0)


def test_a_paired_test_tells_progress_from_noise(chessmarro, run, exported):
    report = chessmarro("eval", "starter-1", run, exported, "--on", "pre-mate", "--no-overlap")
    better, same, _ = report["comparisons"]
    assert better["significant"] and better["difference"] == pytest.approx(
        np.subtract(*better["only_right"]) / 900
    )
    assert better["p_value"] == pytest.approx(
        stats.binomtest(better["only_right"][0], sum(better["only_right"])).pvalue, abs=1e-12
    )
    assert (same["only_right"], same["p_value"], same["significant"]) == ([0, 0], 1, False)
    text = chessmarro.run("eval", "starter-1", exported, "--on", "classics")
    assert "cannot be told apart" in text and "mate in 2" in text


def test_an_engine_is_a_reference(chessmarro):
    report = chessmarro(
        "eval", "--engine", stockfish(), "--engine-nodes", 20_000, "--on", "classics", "--pre-mate", 2
    )
    (engine,) = report["results"]
    assert engine["model"].startswith("Stockfish") and engine["top1"] > 0.9 and engine["log_loss"] is None
    assert "cannot be started" in chessmarro.fails("eval", "--engine", "missing", "--on", "classics")


def test_seen_positions_are_warned_of(chessmarro, run, dataset):
    _, rows = chessmarro.prepare(dataset, "--limit", 20_000)
    late = rows[rows.fen.str.endswith(" 30")]
    fens = [*late[late.fold > 0].fen[:7], *late[late.fold == 0].fen[:2], TWO_MATES]
    suite = chessmarro.write("suite.epd", "".join(f"{fen} ce 0;\n" for fen in fens))
    for arguments in [[run], [run / "model.safetensors"], ["starter-1", "--trained-on", dataset]]:
        assert chessmarro("eval", *arguments, "--on", suite)["results"][0]["overlap"] == {
            "seen": 7,
            "positions": len(fens),
            "seen_openings": 0,
        }
        assert "7 of the" in chessmarro.messages
    assert result_of(chessmarro, suite)["overlap"] is None and "training data" not in chessmarro.messages


def test_openings_that_recur_are_not_warned_of(chessmarro, run):
    overlap = chessmarro("eval", run, "--on", TEST_GAMES, "--limit", 2_000)["results"][0]["overlap"]
    assert overlap["seen_openings"] > 20 and "flatters" not in chessmarro.messages


def test_a_folder_stands_for_all_of_its_models(chessmarro, run):
    names = [f"class/owl{number}.safetensors" for number in range(6)]
    for name in names:
        chessmarro.write(name, (run / "model.safetensors").read_bytes())
    text = chessmarro.run("eval", "class", "--on", TEST_GAMES, "--limit", 200, "--no-overlap")
    assert any(all(name in line for name in names) for line in text.splitlines())


def test_checkpoints_csv_and_page(chessmarro):
    name = "=<b>run"
    flags = "-o", name, "--config", "tiny", "--force", *settings("validation_positions=9")
    chessmarro("train", TEST_GAMES, *flags, "--steps", 70)
    chessmarro("train", TEST_GAMES, *flags, "--steps", 40, "--set", "snapshots=4")
    report = chessmarro(
        "eval",
        name,
        "starter-1",
        "--checkpoints",
        "--on",
        "pre-mate",
        "classics",
        "--csv",
        "a.csv",
        "--html",
        "a.html",
    )
    assert [result["step"] for result in report["results"]] == [10, 20, 30, 40, None]
    rows = list(csv.DictReader((chessmarro.folder / "a.csv").read_text().splitlines()))
    assert (
        rows[0]["model"] == f"'{name} at step 10"
        and float(rows[4]["top1_low"]) == report["results"][4]["top1_interval"][0]
    )
    assert {row["split"] for row in rows} == {"all", "suite", "mate_distance", "phase"}

    tags, parser, page = [], HTMLParser(), (chessmarro.folder / "a.html").read_text()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not any(
        tag in ["script", "b", "link", "img"] or "src" in attributes or "href" in attributes
        for tag, attributes in tags
    )
    assert (
        sum(tag == "polyline" for tag, _ in tags) == 3
        and sum(attributes.get("class") == "heat" for _, attributes in tags) == 5 * 6 + 5 * 9
    )
    assert "--force" in chessmarro.fails("eval", "starter-1", "--on", "classics", "--html", "a.html")


def test_nothing_to_score_is_an_error(chessmarro):
    assert "label" in chessmarro.fails("eval", "starter-1", "--on", chessmarro.write("bare.txt", START))
    assert "run folder" in chessmarro.fails("eval", "starter-1", "--checkpoints", "--on", "classics")
