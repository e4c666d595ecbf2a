"""Shows a command's messages and progress, in a notebook or in a terminal."""

import re
import sys
from html import escape
from typing import Any

PROGRESS = re.compile(r"(\w+) (\d+)%: (.*)")


class Progress:
    def __init__(self) -> None:
        ipython = sys.modules.get("IPython")
        self._in_notebook = hasattr(ipython and ipython.get_ipython(), "kernel")
        self._bar: Any = None

    def hear(self, line: str) -> None:
        found = PROGRESS.fullmatch(line)
        if not found:
            # A notebook paints standard error red.
            self._overwrite("")
            print(line, file=sys.stdout if self._in_notebook else sys.stderr, flush=True)
        elif self._in_notebook:
            task, percent, message = map(escape, found.groups())
            self._draw(f'{task} <progress value="{percent}" max="100"></progress> {message}')
        else:
            self._overwrite(line)

    def close(self) -> None:
        self._overwrite("")
        if self._bar:
            self._draw("")

    def _draw(self, html: str) -> None:
        if self._bar:
            self._bar.update({"text/html": html}, raw=True)
        else:
            self._bar = sys.modules["IPython.display"].display({"text/html": html}, raw=True, display_id=True)

    def _overwrite(self, line: str) -> None:
        if not self._in_notebook and sys.stderr.isatty():
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
