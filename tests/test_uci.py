"""`uci`, driven by python-chess and by hand."""

import subprocess

import chess
import chess.engine
import pytest
from chess.engine import Limit

from bench.program import CHESSMARRO
from bench.uci import play_games

MATE_IN_TWO = "k7/8/2K5/8/8/8/8/7R w - - 0 1"


def start(*arguments):
    return chess.engine.SimpleEngine.popen_uci([str(CHESSMARRO), *map(str, arguments)], timeout=120)


@pytest.fixture(scope="module", params=["starter", "classic"])
def engine(request):
    with start("uci", request.param) as engine:
        yield engine


def script(chessmarro, lines, *arguments):
    with chessmarro.start(*arguments, stdin=subprocess.PIPE, text=False) as process:
        output, messages = process.communicate(lines, timeout=120)
    assert process.returncode == 0 and b"panicked" not in messages
    return output.decode().splitlines()


def best_moves(lines):
    return [line.split()[1] for line in lines if line.startswith("bestmove")]


def test_whole_games_are_legal():
    endings = play_games(2, 1, 0.005)
    assert endings.total() == 2 and "no move" not in endings


def test_limits_lines_and_scores(engine):
    board = chess.Board()
    lines = engine.analyse(board, Limit(nodes=300), multipv=3, options={"UCI_ShowWDL": True})
    assert len({line["pv"][0] for line in lines}) == 3 and lines[0]["nodes"] >= 300
    assert all(
        line["wdl"].white().total() == 1000 and abs(line["score"].white().score()) < 150 for line in lines
    )
    only = [chess.Move.from_uci("a2a3"), chess.Move.from_uci("h2h4")]
    assert engine.play(board, Limit(depth=2), root_moves=only).move in only
    assert engine.play(board, Limit(time=0.05)).move in board.legal_moves
    assert (
        engine.play(board, Limit(white_clock=0, black_clock=1, remaining_moves=1)).move in board.legal_moves
    )
    assert engine.analyse(chess.Board(MATE_IN_TWO), Limit(mate=2))["score"].white().mate() == 2


def test_infinite_and_ponder_wait_to_be_told(engine):
    with engine.analysis(chess.Board(MATE_IN_TWO)) as analysis:
        next(info for info in analysis if "score" in info and info["score"].is_mate())
        assert not analysis.inner._finished.done()
    assert analysis.wait().move.uci() in ("c6b6", "c6c7")
    board = chess.Board()
    for turn in range(4):
        played = engine.play(board, Limit(time=0.1), ponder=True)
        board.push(played.move)
        others = [move for move in board.legal_moves if move != played.ponder]
        board.push(played.ponder if turn % 2 and played.ponder else others[0])


def test_a_gui_with_no_arguments_chooses_the_model(run):
    with start() as engine:
        engine.configure({"Threads": 1, "Hash": 16, "Move Overhead": 100})
        moves = []
        for model in ["starter", run, "classic"]:
            engine.configure({"Model": str(model)})
            moves.append(engine.analyse(chess.Board(), Limit(nodes=20))["score"])
        assert len(set(map(str, moves))) > 1
        engine.configure({"Model": str(run), "UCI_LimitStrength": True})
        scores = [
            engine.analyse(chess.Board(), Limit(nodes=1), multipv=20, options={"UCI_Elo": elo})
            for elo in (800, 2800)
        ]
        assert [line["pv"] for line in scores[0]] != [line["pv"] for line in scores[1]] or scores[0][0][
            "score"
        ] != scores[1][0]["score"]


def test_no_arguments_and_no_gui_is_bad_usage(chessmarro):
    chessmarro.run(status=2, stdin=subprocess.DEVNULL)
    assert "Usage" in chessmarro.messages


def test_bad_lines_are_survived_and_never_guessed_at(chessmarro):
    lines = [
        b"xboard", b"\xff\xfe\x00", b"x" * 3_000_000, b"setoption", b"setoption name Hash value lots", b"stop", b"ponderhit",
        b"position startpos moves e2e5", b"go nodes 5",
        b"position fen 8/8/8/8/8/8/8/8 w - - 0 1", b"go nodes 5",
        b"position fen 7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", b"go",
        b"joho position\tfen k7/8/1K6/8/8/8/8/7R w - -\r", b"go nodes many wtime -5 btime 1e99 depth 99999",
        b"setoption name Model value missing", b"go nodes 5",
        b"setoption name model value classic", b"go infinite",
    ]  # fmt: skip
    output = script(chessmarro, b"\n".join(lines), "uci")
    assert best_moves(output)[:5] == ["0000", "0000", "0000", "h1h8", "0000"] and len(best_moves(output)) == 6
    assert all(any(cause in line for line in output) for cause in ["e2e5", "king", "Hash", "missing"])


def test_a_seed_repeats_the_random_moves(chessmarro):
    games = [
        best_moves(script(chessmarro, b"go nodes 1\n" * 20, "uci", "--temperature", 1, "--seed", seed))
        for seed in (1, 1, 2)
    ]
    assert games[0] == games[1] != games[2] and len(set(games[0])) > 1


def test_the_seed_that_a_gui_saves_does_not_repeat_its_games(chessmarro):
    (declared,) = [line for line in script(chessmarro, b"uci\n", "uci") if "name Seed" in line]
    saved = f"setoption name Seed value {declared.split()[6]}\n".encode()
    first, second = (
        best_moves(script(chessmarro, saved + b"go nodes 1\n" * 40, "uci", "--temperature", 2))
        for _ in range(2)
    )
    assert first != second


def test_the_time_control_is_learned_when_lichess_bot_first_sends_clocks(chessmarro):
    def shares(first_go):
        lines = (
            "setoption name VerboseMoveStats value true",
            "setoption name MultiPV value 5",
            first_go,
            "position startpos moves e2e4 e7e5",
        )
        lines += "go nodes 1 wtime 60000 btime 60000", ""
        output = script(chessmarro, "\n".join(lines).encode(), "uci", "--elo", 1500)
        return [line for line in output if " share " in line][-5:]

    assert shares("go nodes 1 movetime 10000") == shares("go nodes 1 wtime 60000 btime 60000")
    assert shares("go nodes 1 movetime 10000") != shares("go nodes 1 wtime 900000 btime 900000")


def test_a_missing_model_fails_at_once(chessmarro):
    chessmarro.run("uci", "missing.pth", status=1, stdin=subprocess.DEVNULL)
    assert "missing.pth" in chessmarro.messages
