"""Makes the tables that `starter` learns from. `train`, beside this file, runs each command.

It needs only pandas and pyarrow, which a machine with a GPU usually has.
"""

import argparse
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

SEED = 0
#: A player's move counts as best play if it loses less value than this, in a game that is still open.
ACCURATE_LOSS = 0.01
DECIDED_VALUE = 0.9
ACCURATE_RATING = 1700
TOKEN = re.compile(r"\{([^}]*)\}|([A-Za-z]\S*)")
CORRECTION = re.compile(r"\[%best (\w+)\]")


def read(dataset: Path) -> pd.DataFrame:
    return pd.read_parquet(dataset, dtype_backend="pyarrow").dropna(axis="columns", how="all")


def lines_of(compressed: Path) -> Iterator[str]:
    with io.TextIOWrapper(pa.input_stream(compressed), encoding="utf-8") as lines:
        yield from lines


def with_engine_values_only(games: pa.Table) -> pa.Table:
    """A result says as much about the players as about the position, so the value does not learn from it."""
    value = games["value"].to_numpy()
    game = games["game"].to_numpy()
    is_fraction = np.abs(value - value.round()) > 0
    is_analysed = np.isin(game, game[is_fraction])
    is_mate = games["plies_to_mate"].is_valid().to_numpy()
    is_engines = is_fraction | is_analysed & (is_mate | (value == 0))
    values = pc.if_else(is_engines, games["value"], None)
    return games.set_column(games.schema.get_field_index("value"), "value", values)


def write_engine_values_only(dataset: Path, output: Path) -> None:
    """The output is a dataset as it stands, since it keeps the footer's entries."""
    source = pq.ParquetFile(dataset)
    entries = {key: text for key, text in source.metadata.metadata.items() if key.startswith(b"chessmarro")}
    with pq.ParquetWriter(
        output, source.schema_arrow, use_dictionary=False, write_statistics=False
    ) as writer:
        writer.add_key_value_metadata(entries)
        for group in range(source.num_row_groups):
            writer.write_table(with_engine_values_only(source.read_row_group(group)))


def corrections(pgn: Path) -> Iterator[list[str | None]]:
    """For each game and ply, the move that the engine preferred, if the file names one."""
    for line in lines_of(pgn):
        if not line.startswith("1."):
            continue
        moves: list[str | None] = []
        for comment, move in TOKEN.findall(line):
            if move:
                moves.append(None)
            elif found := CORRECTION.search(comment):
                moves[-1] = found[1]
        yield moves


def best_moves(games: pd.DataFrame, pgn: Path) -> pd.DataFrame:
    """The engine's corrections, and as many accurate moves, so that best play is not only known in crises."""
    preferred = pd.Series([move for game in corrections(pgn) for move in game], dtype=games["move"].dtype)
    if len(preferred) != len(games):
        raise SystemExit(f"{pgn} has {len(preferred)} plies, but its dataset has {len(games)}")
    corrected = games.assign(move=preferred)[preferred.notna()]
    loss = games["value"] + games["value"].groupby(games["game"]).shift(-1)
    is_open = games["value"].abs() < DECIDED_VALUE
    is_accurate = (loss < ACCURATE_LOSS) & is_open & (games["rating"] >= ACCURATE_RATING)
    accurate = games[is_accurate.fillna(False) & preferred.isna()]
    accurate = accurate.sample(min(len(corrected), len(accurate)), random_state=SEED)
    return pd.concat([corrected, accurate]).sort_index().assign(best_play=True, plies_to_mate=None)


def at_every_rating(labelled: pd.DataFrame) -> pd.DataFrame:
    """The rows, and their values again for players of any rating, whose moves there are not known."""
    ratings = np.random.default_rng(SEED).integers(600, 2700, len(labelled))
    return pd.concat([labelled, labelled[["fen", "value", "fold"]].assign(rating=ratings)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["engine-values", "best-moves", "best-play", "every-rating"])
    parser.add_argument("dataset", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--pgn", type=Path, help="for best-moves: the dataset's games")
    args = parser.parse_args()
    match args.table:
        case "engine-values":
            write_engine_values_only(args.dataset, args.output)
        case "best-moves":
            best_moves(read(args.dataset), args.pgn).to_parquet(args.output, index=False)
        case "best-play":
            read(args.dataset).assign(best_play=True).to_parquet(args.output, index=False)
        case "every-rating":
            at_every_rating(read(args.dataset)).to_parquet(args.output, index=False)


if __name__ == "__main__":
    main()
