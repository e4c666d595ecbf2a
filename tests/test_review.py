"""`review`, against python-chess, Stockfish, SciPy, pgn-extract and Chromium."""

import gzip
import io
import json
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import chess
import chess.engine
import chess.pgn
import pytest
from browser import look
from conftest import TEST_GAMES, slow
from playwright.sync_api import expect
from scipy.stats import binomtest

from bench.data import stockfish
from bench.peers import grading, reasons
from bench.reviewing import games_in, motif_figures, unseen_puzzles

NAME = "</option><img src=x onerror=alert(1)> 'owl' {fox}"
SCHOLAR = f'[White "{NAME}"]\n[Black "hare"]\n\n1. e4 e5 2. Bc4 {{my plan [%clk 0:03:00]}} Nc6 3. Qh5 Nf6 4. Qxf7# 1-0\n'
QUICK = "--model", "classic", "--nodes", 3000


def check_remarks(game, reviewed):
    """Each line is legal, and shows what its sentence says."""
    for node, decision in zip(game.mainline(), reviewed["moves"], strict=True):
        for remark in decision["remarks"]:
            assert reasons.is_true(remark, node.board()), remark
            assert not (remark["is_tactic"] and remark["motif"] in reasons.POSITIONAL)
            yield remark["motif"]


@pytest.mark.parametrize(
    "name, count, motifs",
    [
        ("generated/games", 6, {"mate", "hangingPiece"}),
        slow(
            "games/lichess-2013-01",
            100,
            {"mate", "hangingPiece", "fork", "pin", "discoveredAttack", "material"},
        ),
    ],
)
def test_labels_agree_with_python_chess(chessmarro, find, name, count, motifs):
    source = find(f"{name}.pgn.zst")
    reviewed = chessmarro(
        "review",
        source,
        "--games",
        count,
        "--engine",
        stockfish(),
        "--depth",
        6,
        "--option",
        "Hash=1",
        "-o",
        "a.pgn",
    )["games"]
    games = list(islice(games_in(source), count))

    def grade(part):
        with chess.engine.SimpleEngine.popen_uci(stockfish()) as engine:
            engine.configure({"Hash": 1})
            return [grading.labels(game, engine, chess.engine.Limit(depth=6)) for game in part]

    with ThreadPoolExecutor() as pool:
        theirs = [
            label
            for part in pool.map(grade, [games[: count // 2], games[count // 2 :]])
            for labelled in part
            for label in labelled
        ]
    ours = [move["label"] for game in reviewed for move in game["moves"]]
    differences = [pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]]
    print(len(ours), "moves,", ours.count("blunder"), "blunders; differences:", differences)
    assert ours.count("blunder") > 2 * count and not differences
    found = {motif for pair in zip(games, reviewed, strict=True) for motif in check_remarks(*pair)}
    assert found >= motifs

    with open(chessmarro.folder / "a.pgn") as file:
        for game, report in zip(games, reviewed, strict=True):
            annotated = chess.pgn.read_game(file)
            assert not annotated.errors and annotated.end().board() == game.end().board()
            for node, decision in zip(annotated.mainline(), report["moves"], strict=True):
                assert (chess.pgn.NAG_BLUNDER in node.nags) == (decision["label"] == "blunder")
                assert (
                    decision["after"]["mate"] == 0
                    or node.eval().white().score() == decision["after"]["centipawns"]
                )
    extract = shutil.which("pgn-extract", path=f"{os.environ['PATH']}:/usr/games")
    checked = subprocess.run(
        [extract, "-r", "a.pgn"], cwd=chessmarro.folder, capture_output=True, text=True, check=True
    )
    messages = checked.stderr
    assert "Line number" not in messages and f"{count} games matched" in messages, messages[:2000]


def test_each_motif_is_right_nine_times_in_ten(data):
    for motif, (count, precision, recall) in motif_figures(unseen_puzzles(data)).items():
        assert count >= 30 and precision >= 0.9 and recall >= 0.5, (motif, count, precision, recall)


def test_a_game_becomes_a_page_a_pgn_and_scenarios(chessmarro, visit):
    chessmarro.write("game.pgn", SCHOLAR)
    outputs = "-o", "r.html", "-o", "r.pgn", "-o", "r.json", "--to-scenarios", "class"
    result = chessmarro("review", "game.pgn", *outputs, "--rollouts", 4)
    (game,) = result["games"]
    blunder = game["moves"][5]
    assert (blunder["name"], blunder["label"], game["opening"]) == ("3... Nf6", "blunder", "Bishop's Opening")
    assert blunder["remarks"][0]["is_tactic"]
    assert game["white"]["accuracy"] > game["black"]["accuracy"] and result["device"]
    assert (
        json.loads((chessmarro.folder / "r.json").read_text())["games"][0]["moves"][5]["better"]
        == blunder["better"]
    )
    assert chessmarro.files() == ["class", "game.pgn", "r.html", "r.json", "r.pgn"]
    assert "--force" in chessmarro.fails("review", "game.pgn", "-o", "r.html")

    annotated = chess.pgn.read_game(io.StringIO((chessmarro.folder / "r.pgn").read_text()))
    nodes = list(annotated.mainline())
    assert (
        annotated.headers["White"] == NAME
        and "my plan" in str(nodes[2])
        and "which is mate" in " ".join(str(nodes[5]).split())
    )
    assert nodes[4].variations[1].uci() == blunder["better"][0]
    chessmarro("review", "r.pgn", *QUICK, "-o", "again.pgn")
    again = " ".join((chessmarro.folder / "again.pgn").read_text().split())
    assert (again.count("my plan"), again.count("which is mate"), again.count("Blunder")) == (1, 1, 1)
    assert nodes[4].board().fen() in set(chessmarro.prepare("class")[1]["fen"]) and result["scenarios"] >= 1
    assert "owl" not in "".join(path.read_text() for path in (chessmarro.folder / "class").rglob("*.jsonl"))
    assert chessmarro("review", "game.pgn", "--to-scenarios", "class")["scenarios"] == 0

    page = visit((chessmarro.folder / "r.html").as_uri())
    expect(page.locator("option")).to_contain_text(NAME)
    expect(page.locator("#graphs svg")).to_have_count(3)
    for key in ["j"] * 5 + ["ArrowRight", "ArrowRight", "k"]:
        page.keyboard.press(key)
    expect(page.locator("#said")).to_contain_text("This allows 4. Qxf7#, which is mate.")
    look(page, "report")
    played = page.locator("#men").inner_html()
    page.get_by_role("button", name="Better:").click()
    assert page.locator("#men").inner_html() != played
    page.keyboard.press("Escape")
    assert page.locator("#men").inner_html() == played


# This needs a policy that nearly always plays the mate. `starter` often misses one, as people do.
@pytest.mark.parametrize(
    "policy", [("--rollout-model", "starter-2"), ("--rollout-policy", "judge", "--rollout-nodes", 200)]
)
def test_rollouts_have_wilson_bands_and_leave_out_unfinished_games(chessmarro, policy):
    chessmarro.write("game.pgn", '[FEN "6k1/5ppp/8/8/8/8/r4PPP/1R4K1 b - - 0 1"]\n1... Ra3 2. Rb8# 1-0')
    arguments = "review", "game.pgn", *QUICK, "--rollouts", 40, "--rollout-plies", 70, *policy
    result = chessmarro(*arguments)
    (game,) = result["games"]
    outlooks = [game["start"]["rollouts"], *(move["after"]["rollouts"] for move in game["moves"])]
    for outlook in outlooks:
        games = outlook["wins"] + outlook["draws"] + outlook["losses"]
        win, loss = (
            binomtest(outlook[key], games).proportion_ci(method="wilson") for key in ["wins", "losses"]
        )
        assert games + outlook["unfinished"] == 40
        assert outlook["score"] == pytest.approx((outlook["wins"] + outlook["draws"] / 2) / games)
        assert outlook["band"] == pytest.approx(
            [(1 + win.low - loss.high) / 2, (1 + win.high - loss.low) / 2], abs=1e-4
        )
    assert 0 < result["rollouts"]["unfinished"] == sum(outlook["unfinished"] for outlook in outlooks)
    assert outlooks[2]["wins"] == 40 and outlooks[1]["wins"] >= 30
    impact = game["moves"][0]["impact"]
    assert (
        impact["change"] == pytest.approx(outlooks[0]["score"] - outlooks[1]["score"])
        and game["decisive"][0] == 1
    )
    assert impact["within_noise"] == (outlooks[1]["band"][0] <= outlooks[0]["band"][1])
    assert "Unfinished and left out" in chessmarro.run(*arguments)


@pytest.mark.parametrize(
    ("moves", "kept", "cause"),
    [
        ("1. e4 e5 2. Ke3 Nc6", 2, "White's move 2 (illegal move"),
        ("1. e4 e5 2. Cf3 Cc6 3. Ab5 Txh1 4. d4", 5, "Black's move 3 (illegal move"),
        ("1. e5 e4", 0, "White's move 1"),
        ("1. e4 e5 2. Nf3 -- 3. d4", 3, "null move"),
        ("1. e4 e5 2. Nf3 (2. d4 d5", 3, "never closed"),
        ("1. f3 e5 2. g4 Qh4# 3. a3", 4, "White's move 3"),
    ],
)
def test_a_game_is_reviewed_up_to_its_bad_move(chessmarro, moves, kept, cause):
    chessmarro.write("game.pgn", f'[Event "lesson"]\n\n{moves}\n')
    (game,) = chessmarro("review", "game.pgn", *QUICK, "-o", "r.html", "-o", "r.pgn")["games"]
    assert (len(game["moves"]), game["stopped"]["ply"]) == (kept, kept + 1)
    assert cause in game["stopped"]["text"] and cause in chessmarro.messages
    assert all(
        "The review stops at" in " ".join((chessmarro.folder / name).read_text().split())
        for name in ["r.html", "r.pgn"]
    )


@pytest.mark.parametrize(
    "fen, move, least, most",
    [
        # Stockfish at depth 22 gives these 0, 13 and 1,328.
        ("4k3/8/r7/4PK2/8/8/7R/8 w - - 0 1", "Rh7", 0, 130),
        ("R7/5pk1/6p1/P6p/7P/6P1/r4PK1/8 w - - 0 1", "Ra7", 0, 160),
        ("8/5pk1/6p1/8/8/6P1/5PKP/1R6 w - - 0 1", "Rb7", 1000, 1600),
    ],
)
def test_an_extra_pawn_counts_for_little_in_a_drawn_ending(chessmarro, fen, move, least, most):
    chessmarro.write("ending.pgn", f'[FEN "{fen}"]\n\n1. {move} *\n')
    (game,) = chessmarro("review", "ending.pgn")["games"]
    assert least <= game["start"]["centipawns"] <= most


def test_games_are_read_as_prepare_reads_them_and_summed_by_player(chessmarro):
    second = '[White "Hare"]\n[Black "fox"]\n\n1. d4 d5 1/2-1/2\n'
    chessmarro.write("clean.pgn", f"{SCHOLAR}\n{second}")
    chessmarro.write(
        "odd.gz", gzip.compress(f"Our games\n\n{SCHOLAR}\n{second}".replace("\n", "\r\n").encode("utf-16"))
    )
    chessmarro.write("table.csv", "white;black;moves;result\nHare;fox;d4 d5;1/2-1/2\n")
    clean = chessmarro("review", "clean.pgn", *QUICK)
    assert chessmarro("review", "odd.gz", *QUICK) == clean
    assert chessmarro("review", "table.csv", *QUICK)["games"] == clean["games"][1:]
    assert chessmarro("review", "clean.pgn", *QUICK, "--player", "fox")["games"] == clean["games"][1:]
    assert [clean["players"][0][key] for key in ["name", "games", "points", "moves"]] == ["hare", 2, 0.5, 4]
    chessmarro.write("positions.csv", f"fen\n{chess.STARTING_FEN}\n")
    assert "no game to review" in chessmarro.fails("review", "positions.csv")
    assert ".html, .pgn or .json" in chessmarro.fails("review", "clean.pgn", "-o", "report.pdf")
    assert "cannot be started" in chessmarro.fails("review", "clean.pgn", "--engine", "./nothing")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_review_goes_on_to_the_same_report(chessmarro, how):
    arguments = "review", TEST_GAMES, "--games", 12, *QUICK, "-o"
    journal = chessmarro.folder / ".cut.json.review"
    with chessmarro.start(*arguments, "cut.json", "--threads", 1) as process:
        while not journal.exists() or journal.read_text().count("\n") < 3:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(how)
    assert process.returncode and chessmarro.files() == [journal.name]
    # A changed score shows that what was saved is used, and not worked out again.
    lines = journal.read_text().splitlines()
    saved = json.loads(lines[1])
    saved["judged"][1][0][0] = {"centipawns": 777}
    journal.write_text("\n".join([lines[0], json.dumps(saved), *lines[2:]]))
    resumed, whole = (chessmarro(*arguments, name)["games"] for name in ["cut.json", "whole.json"])
    assert resumed.pop(saved["judged"][0])["start"]["centipawns"] == 777
    whole.pop(saved["judged"][0])
    assert resumed == whole and chessmarro.files() == ["cut.json", "whole.json"]
