"""The searches' speed, and how strong `starter` and the levels are."""

import os
import shlex
import statistics
import time
from pathlib import Path

import chess
import numpy as np
import pandas as pd
import torch

from .data import Setting, stockfish
from .peers import search as peer
from .program import CHESSMARRO

NODES = 800
ROUNDS = 7
# By level, its games against the one below.
LEVEL_GAMES = {2: 200, 3: 200, 4: 100, 5: 60, 6: 20}
# By level, the rating of its Stockfish and their games. Stockfish has no setting under 1350.
RIVALS = {3: (1_350, 60), 4: (1_500, 60), 5: (1_700, 40), 6: (1_900, 20)}
RIVAL_ELO = 1_900
CLASSIC_GAMES = 100
CLASSIC_CLOCK = "1+0.01"


def search(setting: Setting) -> None:
    script = setting.folder / "starter.pt"
    setting.chessmarro("export", "starter", "-o", script, "--force")
    network = torch.jit.optimize_for_inference(torch.jit.load(script).eval())
    board = chess.Board("r1bq1rk1/pp2bppp/2n1pn2/2pp4/3P1B2/2PBPN2/PP1N1PPP/R2QK2R w KQ - 0 8")
    peer.search(board, network, 20)
    rounds = []
    for _ in range(ROUNDS):
        ours = setting.chessmarro(
            "bench", "--search", "--nodes", NODES, "--time", "1500ms", "--device", "cpu"
        ).json
        start = time.perf_counter()
        peer.search(board, network, NODES // 4)
        theirs = NODES // 4 / (time.perf_counter() - start)
        tree, raw = ours["search"], ours["raw_positions_per_second"]
        rounds.append(
            [
                tree["nodes_per_second"],
                tree["evaluations_per_second"],
                raw,
                theirs,
                ours["classic"]["nodes_per_second"],
            ]
        )
    nodes, evaluations, raw, theirs, classic = map(statistics.median, zip(*rounds, strict=True))
    print(f"search: {nodes:,.0f} nodes/s; python-chess and PyTorch {theirs:,.0f}; ratio {nodes / theirs:.1f}")
    print(
        f"  {evaluations:,.0f} evaluations/s, which is {evaluations / raw:.1%} of the back end's {raw:,.0f}"
    )
    print(f"classic: {classic:,.0f} nodes/s on one thread", flush=True)


def _match(setting: Setting, first: str, second: str, games: int, *flags: str) -> tuple[float, float]:
    """How far the first is above the second, and the error of that."""
    folder = setting.folder / "".join(filter(str.isalnum, f"{first}{second}"))
    result = setting.chessmarro("tournament", first, second, "--games", games, "-o", folder, *flags).json
    lines = [f"{player['name']} {player['wins']} won" for player in result["standings"]]
    rough = "at least about " if result["is_one_sided"] else ""
    gap = f"{rough}{result['elo_difference']:+.0f} ± {result['elo_difference_error']:.0f} Elo"
    print(
        f"{', '.join(lines)}, {result['standings'][0]['draws']} drawn; the first named is {gap}", flush=True
    )
    return result["elo_difference"], result["elo_difference_error"]


def classic(setting: Setting) -> None:
    """Against another build's, each as a UCI engine with the same time. CHESSMARRO_BASELINE names its folder."""
    programs = {
        "ours": CHESSMARRO,
        "baseline": Path(os.environ["CHESSMARRO_BASELINE"], "chessmarro").absolute(),
    }
    for name, program in programs.items():
        script = setting.folder / name
        script.write_text(f"#!/bin/sh\nexec {shlex.quote(str(program))} uci classic\n")
        script.chmod(0o755)
    first, second = (f"{setting.folder / name},name={name}" for name in programs)
    _match(setting, first, second, CLASSIC_GAMES, "--clock", CLASSIC_CLOCK)


def _limited(elo: int) -> str:
    # It picks its move at a depth that its rating sets, and these nodes are enough to get there.
    nodes = 30_000 if elo > 1_800 else 10_000
    return f"{stockfish()},UCI_LimitStrength=true,UCI_Elo={elo},nodes={nodes},name=Stockfish {elo}"


def strength(setting: Setting) -> None:
    puzzles = Path(os.environ.get("CHESSMARRO_DATA", "data"), "puzzles/lichess-puzzles.csv.zst")
    for nodes in [1, NODES]:
        scores = setting.chessmarro(
            "eval", "starter", "--on", _mates(setting, puzzles), "--nodes", nodes
        ).json
        for group in scores["results"][0]["groups"]:
            if group["name"] in ("mateIn1", "mateIn2"):
                print(
                    f"{group['name']}, {nodes} nodes: {group['puzzles_solved']:.1%} of {group['puzzles']:,} solved",
                    flush=True,
                )
    _match(setting, f"starter,nodes={NODES}", "starter,nodes=1", 40)
    gap, _ = _match(setting, f"starter,nodes={NODES}", _limited(RIVAL_ELO), 40)
    print(f"starter with {NODES} nodes is rated {RIVAL_ELO + gap:.0f}", flush=True)


def _mates(setting: Setting, puzzles: Path) -> Path:
    table, path = pd.read_csv(puzzles), setting.folder / "mates.csv"
    table[table["Themes"].str.contains(r"\bmateIn[12]\b")].to_csv(path, index=False)
    return path


def levels(setting: Setting) -> None:
    """The ratings that fit all the matches best, each weighted by its error."""
    unit, rows = np.eye(7), []
    for level, games in LEVEL_GAMES.items():
        gap, error = _match(setting, f"level:{level}", f"level:{level - 1}", games)
        rows.append(np.append(unit[level] - unit[level - 1], gap) / error)
    for level, (elo, games) in RIVALS.items():
        gap, error = _match(setting, f"level:{level}", _limited(elo), games)
        rows.append(np.append(unit[level], elo + gap) / error)
    table = np.array(rows)
    print("ratings:", np.linalg.lstsq(table[:, 1:-1], table[:, -1])[0].round(-1))
