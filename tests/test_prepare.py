"""Files that other programs write and read, and what `prepare` leaves on disk."""

import csv
import json
import signal
import subprocess
import time
import zipfile
from collections import Counter

import chess
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import SAMPLE, START, TEST_GAMES


def test_whatever_pandas_saves_gives_the_same_dataset(chessmarro):
    table = chessmarro.prepare(TEST_GAMES, "--limit", 300)[1][["fen", "move"]]
    table["cp"] = [None if row % 7 == 0 else row - 150 for row in range(300)]
    savers = {
        "1.csv": table.to_csv,
        "2.csv": lambda path: table.to_csv(
            path, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
        ),
        "3.txt": lambda path: table.to_csv(
            path, sep="\t", encoding="utf-16", quoting=csv.QUOTE_ALL, index=False
        ),
        "4.csv.zip": table.to_csv,
        "5.csv.bz2": table.to_csv,
        "6.xlsx": lambda path: table.to_excel(path, startrow=3, startcol=1),
        "7.parquet": table.astype({"move": "category"}).to_parquet,
        "8.jsonl": lambda path: table.to_json(path, orient="records", lines=True),
    }
    for orient in ["records", "columns", "index", "split", "table"]:
        savers[f"{orient}.json"] = lambda path, orient=orient: table.to_json(path, orient=orient)
        savers[f"{orient}-indented.json"] = lambda path, orient=orient: table.to_json(
            path, orient=orient, indent=1
        )
    (chessmarro.folder / "in").mkdir()
    for name, save in savers.items():
        save(chessmarro.folder / "in" / name)
    report, frame = chessmarro.prepare("in", "--eval-side", "white")
    assert (report["rejected"], len(frame)) == (0, 300 * len(savers)), chessmarro.messages
    assert frame.move[:300].equals(table.move) and frame.value[:300].isna().equals(table.cp.isna())
    assert frame.equals(pd.concat([frame[:300]] * len(savers), ignore_index=True))


def test_every_sheet_of_a_workbook_is_read(chessmarro):
    book = openpyxl.Workbook()
    book.active.append(["Notes for the class"])
    for move in ["e4", "d4"]:
        sheet = book.create_sheet(move)
        for row in [["FEN", "Jugada", "Alumno"], [START, move, "Ñ"]]:
            sheet.append(row)
    book.save(chessmarro.folder / "class.xlsx")
    report, frame = chessmarro.prepare("class.xlsx")
    assert (report["rejected"], frame.move.tolist(), frame.author[0]) == (0, ["e2e4", "d2d4"], "Ñ")


@pytest.mark.parametrize(
    "name, megabytes, rows", [("sharedStrings.xml", 3, 90), ("SharedStrings.xml", 257, 1)]
)
def test_a_workbooks_shared_strings_count_towards_its_limit(chessmarro, name, megabytes, rows):
    book = openpyxl.Workbook()
    for _ in range(rows):
        book.active.append([START, "x"])
    book.save(chessmarro.folder / "short.xlsx")
    with (
        zipfile.ZipFile(chessmarro.folder / "short.xlsx") as short,
        zipfile.ZipFile(chessmarro.folder / "long.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as long,
    ):
        for part in short.namelist():
            long.writestr(part, short.read(part).replace(b'inlineStr"><is><t>x</t></is>', b's"><v>0</v>'))
        long.writestr(f"xl/{name}", b"<sst><si><t>" + b"x" * (megabytes << 20) + b"</t></si></sst>")
    assert "more than 256 MB" in chessmarro.fails("prepare", "long.xlsx", "-o", "out.parquet")


def test_patterns_and_standard_input(chessmarro):
    for name, game in {"a/1.pgn": "1. e4 *", "a/b/2.pgn": "1. d4 *", "a/3.txt": "1. c4 *"}.items():
        chessmarro.write(name, game)
    assert chessmarro.prepare("a/**/*.pgn")[1].move.tolist() == ["e2e4", "d2d4"]
    with TEST_GAMES.open("rb") as games:
        assert chessmarro.prepare("-", stdin=games)[0]["games"] == 200


def test_the_output_does_not_depend_on_the_threads(chessmarro, dataset):
    for threads in [1, 5]:
        chessmarro.prepare(SAMPLE, "--threads", threads)
        assert (chessmarro.folder / "out.parquet").read_bytes() == dataset.read_bytes()


@pytest.mark.parametrize("name", ["again.parquet", "again.csv", "again.jsonl"])
def test_our_own_output_reads_back_whole(chessmarro, name):
    authors = ["=1+1", "@x", "'=2", "-", 'a "b", c', "None"]
    rows = [
        [f"8/8/8/8/8/{file}k{7 - file}/8/K7 w - - 0 1", "a1b1", author]
        for file, author in enumerate(authors, 1)
    ]
    pd.DataFrame(rows, columns=["fen", "move", "author"]).to_json(chessmarro.folder / "class.json")
    chessmarro.write("suite.epd", f'{START} bm e4 d4; am f3; id "+1";')
    _, before = chessmarro.prepare(TEST_GAMES, "class.json", "suite.epd", "--dedupe")
    assert before.policy.notna().any() and set(authors[:3]) < set(before.author)
    chessmarro("prepare", "out.parquet", "-o", name)
    pd.testing.assert_frame_equal(chessmarro.prepare(name)[1], before)
    if name.endswith("csv"):
        written = pd.read_csv(chessmarro.folder / name, dtype=str)
        assert not written.author.dropna().str.match("[-=+@]").any()


def test_python_chess_reads_our_epd(chessmarro):
    _, frame = chessmarro.prepare(TEST_GAMES, "--limit", 500)
    chessmarro("prepare", "out.parquet", "-o", "out.epd")
    read = map(chess.Board.from_epd, (chessmarro.folder / "out.epd").read_text().splitlines())
    assert [[board.fen(), told["bm"][0].uci()] for board, told in read] == frame[
        ["fen", "move"]
    ].to_numpy().tolist()
    assert chessmarro.prepare("out.epd")[1][["fen", "move"]].equals(frame[["fen", "move"]])


def test_dedupe_agrees_with_pandas(chessmarro, dataset):
    rows, (report, merged) = pd.read_parquet(dataset), chessmarro.prepare(dataset, "--dedupe")
    for frame in [rows, merged]:
        frame["key"] = frame.fen.str.rsplit(" ", n=2).str[0]
    trained = set(rows.key[rows.fold > 0])
    kept = rows[(rows.fold > 0) | ~rows.key.isin(trained)]
    assert sorted(merged.key) == sorted(set(rows.key)) and report["merged"] == len(kept) - len(merged)
    assert set(merged.key[merged.fold > 0]) == trained
    groups = kept.groupby("key")
    for row in merged[merged.policy.notna()].itertuples():
        group, shares = groups.get_group(row.key), dict(word.split(":") for word in row.policy.split())
        expected = {move: count / len(group) for move, count in Counter(group.move).items()}
        assert {move: float(share) for move, share in shares.items()} == pytest.approx(expected)
        assert (row.count, expected[row.move]) == (len(group), max(expected.values()))
        assert row.value == pytest.approx(group.value.mean(), abs=1e-5, nan_ok=True)


def test_rejections_go_to_a_side_file(chessmarro):
    chessmarro.write("games.pgn", "1. e4 *\n\n1. d4 Ke7 *\n")
    report, _ = chessmarro.prepare("games.pgn")
    (listed,) = map(json.loads, (chessmarro.folder / report["rejected_file"]).read_text().splitlines())
    assert [listed[key] for key in ["file", "game", "line", "reason"]] == ["games.pgn", 2, 3, "illegal_move"]
    assert "1 × illegal move" in chessmarro.messages


def test_a_failure_leaves_nothing_and_replaces_nothing(chessmarro):
    chessmarro.write("bad.pgn", "1. e5 *")
    assert "no usable position" in chessmarro.fails("prepare", "bad.pgn", "-o", "new.parquet")
    kept = chessmarro.write("old.parquet", "mine")
    assert "--force" in chessmarro.fails("prepare", TEST_GAMES, "-o", kept)
    chessmarro.fails("prepare", TEST_GAMES, "bad.pgn", "--strict", "-o", kept, "--force")
    assert kept.read_text() == "mine" and chessmarro.files() == ["bad.pgn", "old.parquet"]
    chessmarro.fails("prepare", "bad.pgn", status=2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_job_leaves_no_half_dataset(chessmarro, stop):
    with chessmarro.start(
        "prepare", *[SAMPLE] * 2_000, "-o", "out.parquet", stdin=subprocess.DEVNULL
    ) as process:
        while not chessmarro.files():
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode != 0 and "out.parquet" not in chessmarro.files()
    chessmarro.prepare(TEST_GAMES)
    assert chessmarro.files() == ["out.parquet"]


def test_damaged_foreign_and_newer_datasets_are_clear_errors(chessmarro, dataset):
    whole, table = dataset.read_bytes(), pq.read_table(dataset)
    chessmarro.write("cut.parquet", whole[: len(whole) // 2])
    chessmarro.write("holed.parquet", whole[:5_000] + bytes(3_000) + whole[8_000:])
    pd.DataFrame({"price": [1]}).to_parquet(chessmarro.folder / "foreign.parquet")
    pq.write_table(
        table.replace_schema_metadata({"chessmarro.dataset.version": "9"}), chessmarro.folder / "new.parquet"
    )
    for name, cause in {
        "cut": "cut short",
        "holed": "damaged",
        "foreign": "no positions",
        "new": "newer",
    }.items():
        assert cause in chessmarro.fails("train", f"{name}.parquet", "-o", "run", "--steps", 1)


def test_inspect_agrees_with_pandas(chessmarro, dataset):
    rows, name = pd.read_parquet(dataset), "<b>&.parquet"
    chessmarro.write(name, dataset.read_bytes())
    found, keys = chessmarro("inspect", name, "--html", "page.html"), rows.fen.str.rsplit(" ", n=2).str[0]
    assert (found["positions"], found["games"]) == (len(rows), 2_000)
    assert (found["duplicates"], found["estimated"]) == (keys.duplicated().sum(), False)
    assert found["validation_positions"] == (rows.fold == 0).sum()
    # Past the opening, a held-out position's repeats are not trained on.
    shared = rows[rows.fold == 0][keys[rows.fold == 0].isin(keys[rows.fold > 0])]
    assert (shared.fen.str.split().str[-1].astype(int) <= 5).sum() <= found["leaked_positions"] < len(shared)
    assert found["sides"]["black"] == rows.fen.str.contains(" b ").sum()
    assert found["results"]["win"] == (rows.result == 1).sum() and sum(found["phases"].values()) == len(rows)
    assert (found["leaked_games"], found["warnings"]) == (0, [])
    page = (chessmarro.folder / "page.html").read_text()
    assert "&lt;b&gt;&amp;" in page and "<b>" not in page and "middlegame" in page


def test_inspect_warns(chessmarro, dataset):
    assert "openings" in " ".join(chessmarro("inspect", dataset, "--pre-mate", 2)["warnings"])
    rows = pd.read_parquet(dataset)[:5_000]
    rows.assign(fold=rows.index % 2, rating=1_450).to_parquet(chessmarro.folder / "resplit.parquet")
    found = chessmarro("inspect", "resplit.parquet")
    assert found["leaked_games"] >= rows.game.nunique() - 1 and "both sides" in " ".join(found["warnings"])
    assert found["ratings"] == {"1400-1599": 5_000}


def test_counts_stop_at_the_limit(chessmarro):
    game = '[WhiteElo "{0}"]\n[BlackElo "{0}"]\n\n1. e4 e5 *\n\n'
    chessmarro.write("games.pgn", (game.format(900) + game.format(2000)) * 50 + "1. Ke7 *\n")
    report, rows = chessmarro.prepare("games.pgn", "--min-rating", 1500, "--limit", 6, "--strict")
    assert (len(rows), report["records"], sum(report["games_left_out"].values())) == (6, 6, 3)
