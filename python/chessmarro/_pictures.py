"""What a notebook draws: boards, reports and results."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any

from . import _native
from ._positions import Position, fen_of


class Board:
    """A position from the mover's side. `arrows` are moves, or moves with shares from 0 to 1."""

    def __init__(
        self, position: Position = "startpos", arrows: Mapping[Any, float] | Iterable[object] = ()
    ) -> None:
        moves = [arrows] if isinstance(arrows, str) else arrows
        shares = moves if isinstance(moves, Mapping) else dict.fromkeys(moves, 1.0)
        self.svg: str = _native.board_svg(fen_of(position), [(str(move), shares[move]) for move in shares])

    def _repr_svg_(self) -> str:
        return self.svg


class Report:
    """One of Chessmarro's HTML pages, or the one in a run's or a tournament's folder."""

    def __init__(self, path: str | os.PathLike[str], height: int = 640) -> None:
        page = Path(path, "report.html") if Path(path).is_dir() else Path(path)
        self.html: str = page.read_text(encoding="utf-8")
        self.height = height

    def _repr_html_(self) -> str:
        frame = f'width="100%" height="{self.height:d}" style="border:0;background:#fff;color-scheme:light"'
        return f'<iframe sandbox="allow-scripts" {frame} srcdoc="{escape(self.html)}"></iframe>'


class Result(dict[str, Any]):
    """A command's JSON. A notebook draws its report, or else a table of its figures."""

    report: Report | None = None

    def _repr_html_(self) -> str:
        if self.report:
            return self.report._repr_html_()
        plain = {key: value for key, value in self.items() if isinstance(value, str | int | float)}
        rows = (
            f"<tr><th>{escape(key)}</th><td>{escape(str(value))}</td></tr>" for key, value in plain.items()
        )
        return f"<table>{''.join(rows)}</table>"
