"""Planes and indices against python-chess and the original project's own file."""

from collections import Counter

import chess
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import START, slow

from bench.peers.encoding import planes, policy_index


@pytest.mark.parametrize(
    "source, count",
    [("generated/other-games.pgn.zst", 10_000), slow("games/lichess-2013-01.pgn.zst", 100_000)],
)
def test_planes_agree_with_python_chess(chessmarro, find, source, count):
    chessmarro("prepare", find(source), "--limit", count, "--planes", "-o", "planes.parquet")
    seen = Counter()
    for batch in pq.ParquetFile(chessmarro.folder / "planes.parquet").iter_batches(2_000):
        cells = batch["board"].flatten().to_numpy(zero_copy_only=False).reshape(-1, 77, 8, 8)
        for ours, row in zip(cells, batch.drop_columns("board").to_pylist(), strict=True):
            board, move = chess.Board(row["fen_original"]), chess.Move.from_uci(row["best_uci"])
            assert np.array_equal(ours, planes(board)) and row["best"] == policy_index(move), row
            seen.update(
                positions=1,
                castling=board.is_castling(move),
                en_passant=board.has_legal_en_passant(),
                promotion=move.promotion is not None,
                check=board.is_check(),
                pin=any(
                    board.is_pinned(board.turn, at) for at in chess.SquareSet(board.occupied_co[board.turn])
                ),
            )
    assert seen["positions"] == count and min(seen.values()) >= 5, seen


@pytest.mark.parametrize(
    "name", ["generated/original.parquet", "chessmarro/linchess_converted_stockfish99.parquet"]
)
def test_the_original_file_is_written_again_from_its_planes_alone(chessmarro, find, name):
    original = pd.read_parquet(find(name))
    for columns in [list(original.columns), ["board", "best"]]:
        original[columns].to_parquet(chessmarro.folder / "in.parquet.gzip", compression="gzip")
        chessmarro("prepare", "in.parquet.gzip", "--planes", "-o", "again.parquet.gz", "--force")
        again = pd.read_parquet(chessmarro.folder / "again.parquet.gz")
        assert np.array_equal(np.stack(again.board), np.stack(original.board))
        assert again.best.tolist() == original.best.tolist()
        assert again.best_uci.tolist() == original.best_uci.tolist()


def test_values_survive_the_original_scale(chessmarro):
    _, before = chessmarro.prepare(chessmarro.write("in.csv", f"fen,eval,move\n{START},-2.5,e4\n"))
    chessmarro("prepare", "in.csv", "--planes", "-o", "planes.parquet")
    assert pd.read_parquet(chessmarro.folder / "planes.parquet").value[0] == pytest.approx(
        -2.5 / 152.65, rel=1e-4
    )
    assert chessmarro.prepare("planes.parquet")[1].value[0] == pytest.approx(before.value[0], rel=1e-4)


@pytest.mark.parametrize(
    "fen", [START, "8/8/8/K2pP2r/8/8/6p1/4k3 w - d6 0 2", "r3k2r/8/8/8/8/5R2/1p6/4K3 b kq -"]
)
def test_encode(chessmarro, fen):
    shown, board = chessmarro("encode", fen), chess.Board(fen)
    assert shown["planes"] == ["".join(map(str, plane.ravel().astype(int))) for plane in planes(board)]
    assert shown["moves"] == {move.uci(): policy_index(move) for move in board.legal_moves}
