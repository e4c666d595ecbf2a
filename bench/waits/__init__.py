"""One table of everything that a user waits for: each command, page and Python function, beside a peer or a floor.

WAITS="prepare,page" keeps the rows whose names begin with one of those, and WAITS_SMALL=1 the small inputs.
"""

import os
from contextlib import ExitStack

from ..data import Setting
from . import commands, functions, pages
from .inputs import Inputs
from .references import References, Timing

ROWS = commands.ROWS | functions.ROWS | pages.ROWS
LEGEND = """
Times are in seconds, and a ratio is our time over the peer's or the floor's. "The network" is `starter`'s time for
as many positions, at its best rate in `chessmarro bench`. A scaled peer ran on a slice of the input."""


def _number(value: float) -> str:
    """To three figures, with no exponent."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.9f}".rstrip("0").rstrip(".")


def _cells(timing: Timing) -> list[str]:
    ours, theirs = timing.seconds, timing.reference.seconds
    return [timing.input, *map(_number, [ours, theirs, ours / theirs])]


def _print(table: list[list[str]]) -> None:
    print(*(f"| {' | '.join(cells)} |" for cells in table), LEGEND, sep="\n", flush=True)


def waits(setting: Setting) -> None:
    if missing := commands.untimed() + functions.untimed(commands.TIMED):
        raise SystemExit(f"no row times {', '.join(missing)}")
    starts = tuple(start.strip() for start in os.environ.get("WAITS", "").split(","))
    rows = {name: row for name, row in ROWS.items() if name.startswith(starts)}
    if not rows:
        raise SystemExit(f"WAITS names no row; they are {', '.join(ROWS)}")
    sizes = ["small"] if os.environ.get("WAITS_SMALL") else ["small", "large"]
    header = ["what", "peer or floor"]
    header += [title for size in sizes for title in [f"{size} input", "ours", "theirs", "ratio"]]
    table = [header, ["---"] * len(header)]
    with ExitStack() as cleanup:
        # The servers' messages would break it up if it were printed as it grows. A failure prints what there is.
        cleanup.callback(_print, table)
        inputs = [Inputs(setting, size, cleanup) for size in sizes]
        references = References(inputs[0])
        for name, row in rows.items():
            timings = [row(given, references) for given in inputs]
            figures = [cell for timing in timings for cell in _cells(timing)]
            table.append([name, timings[0].reference.name, *figures])
