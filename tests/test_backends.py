"""Choosing a back end, `bench`, and `predict` on files. The kernels' own tests are in Rust."""

import math
import timeit

import onnx
import pandas as pd
import pytest
import torch
from conftest import START, TEST_GAMES, slow

# Two units of 16 lanes at 6.5 GHz: more than any core does.
MAX_CORE_MULTIPLY_ADDS = 2 * 16 * 6.5e9


def test_the_native_back_end_is_the_default_and_others_agree(chessmarro, run):
    usual, kernels = chessmarro("predict", run, START), chessmarro("doctor")["kernels"]
    assert (usual["backend"], usual["precision"], usual["kernel"]) == ("native", "fp32", kernels[-1])
    choices = [("backend", "libtorch", 1e-5), ("precision", "int16", 1e-3), ("precision", "int8", 1e-2)]
    for key, choice, tolerance in choices + [("kernel", kernel, 1e-5) for kernel in kernels]:
        answer = chessmarro("predict", run, START, f"--{key}", choice)
        assert answer[key] == choice and answer["policy"] == pytest.approx(usual["policy"], abs=tolerance)


def test_options_that_do_not_go_together_are_refused(chessmarro):
    for flags, cause in [
        (["--backend", "libtorch", "--precision", "int8"], "native"),
        (["--backend", "native", "--precision", "fp16"], "libtorch"),
        (["--backend", "native", "--precision", "bf16"], "libtorch"),
        (["--backend", "reference", "--precision", "int16"], "native"),
        (["--backend", "native", "--device", "cuda"], "GPU"),
        (["--calibrate", TEST_GAMES], "int8"),
    ]:
        assert cause in chessmarro.fails("predict", "starter", START, *flags)
    assert "portable" in chessmarro.fails("predict", "starter", START, "--kernel", "sse9", status=2)


@pytest.mark.parametrize(
    "calibration, source, share",
    [
        ("generated/other-games.pgn.zst", "generated/games.pgn.zst", 0.2),
        slow("games/lichess-clk-eval-sample.pgn.zst", "games/lichess-rating-bands.pgn.zst", 0.02),
    ],
)
def test_int8_says_what_it_costs(chessmarro, find, calibration, source, share):
    flags = "--precision", "int8", "--calibrate", find(calibration)
    games = find(source), "--sample", share
    exact = chessmarro("predict", "starter", *games)["predictions"]
    batched = chessmarro("predict", "starter", *games, *flags)
    assert "faster in fp32" in chessmarro.messages and batched["rounding"]["fp32_from_batch"] > 1
    assert batched["predictions"][:100] == exact[:100]
    # A drawn move must not depend on the batch, so this keeps to int8. A network that draws its move is playing,
    # and is not told its opponent's rating, so fp32 is asked in the same way.
    drawn = "predict", "starter", *games, "--temperature", 1e-4
    exact = chessmarro(*drawn)["predictions"]
    rounded = chessmarro(*drawn, *flags)
    same = pd.Series([a["move"] == b["move"] for a, b in zip(exact, rounded["predictions"], strict=True)])
    print(f"int8 keeps {same.mean():.2%} of {len(same)} moves")
    assert 0.97 <= same.mean() < 1 and rounded["rounding"]["same_best_move"] == pytest.approx(
        same.mean(), abs=0.015
    )
    assert "int8 keeps the best move" in chessmarro.messages


def test_a_file_gets_the_answers_of_its_positions(chessmarro, run):
    _, rows = chessmarro.prepare(TEST_GAMES, "--limit", 2_500)
    fens = [*rows.fen, "7k/6Q1/6K1/8/8/8/8/8 b - - 0 1"]
    file = chessmarro.write("positions", "\n".join(fens))
    answers = chessmarro("predict", run, file)
    assert [answer["fen"] for answer in answers["predictions"]] == fens and answers["positions"] == len(fens)
    for answer in answers["predictions"][::500]:
        alone = chessmarro("predict", run, answer["fen"])
        assert answer["move"] == alone["move"] and answer["value"] == pytest.approx(alone["value"], abs=1e-5)
    moves = [answer["move"] for answer in answers["predictions"]]
    assert [line.split("\t")[1] for line in chessmarro.run("predict", run, file).splitlines()] == [
        *moves[:-1],
        "none",
    ]
    chessmarro("predict", run, file, "-o", "answers.parquet")
    assert [*pd.read_parquet(chessmarro.folder / "answers.parquet").move[:-1]] == moves[:-1]
    assert chessmarro("eval", run, "--on", "answers.parquet", "--no-overlap")["results"][0]["top1"] == 1
    assert "no such file" in chessmarro.fails("predict", run, "missing.pgn")


def test_bench_times_each_back_end(chessmarro, run):
    report = chessmarro("bench", run, "--time", "20ms")
    kinds = [(backend["backend"], backend["precision"]) for backend in report["backends"]]
    assert kinds == [("native", "fp32"), ("native", "int8"), ("libtorch", "fp32")]
    assert [speed["batch"] for speed in report["inference"]] == [1, 16, 256]


def learned_multiply_adds(path):
    """In an ONNX file, for one position. Only learned weights have names such as `stem.conv.weight`."""
    graph = onnx.load(path).graph
    sizes = {weight.name: math.prod(weight.dims) for weight in graph.initializer if "." in weight.name}
    uses = {"Conv": 64, "Gemm": 1}
    return sum(
        uses[node.op_type] * sizes.get(node.input[1], 0) for node in graph.node if node.op_type in uses
    )


def matrix_multiply_adds_per_second():
    """PyTorch's on one thread, which comes close to a core's peak."""
    side = 512
    matrix = torch.rand(side, side)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    seconds = min(timeit.repeat(lambda: matrix @ matrix, number=4, repeat=10)) / 4
    torch.set_num_threads(threads)
    return side**3 / seconds


def test_the_share_of_the_peak_agrees_with_other_counts_and_clocks(chessmarro):
    chessmarro("export", "starter", "-o", "starter.onnx")
    work = learned_multiply_adds(chessmarro.folder / "starter.onnx")
    report = chessmarro("bench", "--batch", 16, "--time", "600ms", "--threads", 1, "--device", "cpu")
    assert report["yardstick"]["multiply_adds"] == pytest.approx(work, rel=1e-4)

    # The bounds on speeds leave room for a machine that is busy with other tests.
    peak = report["yardstick"]["peak_multiply_adds_per_second"]
    reached = matrix_multiply_adds_per_second()
    assert reached / 4 < peak < min(8 * reached, MAX_CORE_MULTIPLY_ADDS)
    native, _, libtorch = (backend["inference"][0] for backend in report["backends"])
    # Winograd's method needs a quarter of the multiplications at best.
    assert 0.1 < native["share_of_peak"] < 4 and 0.005 < libtorch["share_of_peak"] < 2
    for speed in [native, libtorch]:
        assert speed["share_of_peak"] * peak == pytest.approx(speed["positions_per_second"] * work, rel=1e-3)
        assert speed["positions_per_second"] * speed["latency_ms"] == pytest.approx(16 * 1e3)
