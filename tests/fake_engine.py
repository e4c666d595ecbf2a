"""A UCI engine that plays the first legal move, logs its searches and fails on request.

`fault` in the working folder holds what to do, and on which searches, counted over all engines.
"""

import sys
import time
from pathlib import Path

import chess

log, fault = Path("searches.log"), Path("fault")
for line in sys.stdin:
    command, _, rest = line.strip().partition(" ")
    if command == "uci":
        print("id name Lc0 stand-in\noption name UCI_ShowWDL type check default false\nuciok", flush=True)
    elif command == "isready":
        print("readyok", flush=True)
    elif command == "position":
        board = chess.Board(rest.removeprefix("fen "))
    elif command == "go":
        with log.open("a") as file:
            print(board.fen(), file=file)
        action, *when = fault.read_text().split() if fault.exists() else [None]
        action = action if not when or str(len(log.read_text().splitlines())) in when else None
        if action == "crash":
            sys.exit(1)
        time.sleep({"hang": 600, "slow": 0.02}.get(action, 0))
        move = "a1a1" if action == "cheat" else next(iter(board.legal_moves))
        print(f"info depth 1 score cp 7 wdl 600 300 100 pv {move}\nbestmove {move}", flush=True)
