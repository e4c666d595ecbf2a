"""Shows a command's messages and progress, in a notebook or in a terminal."""

import json
import sys
from html import escape
from typing import Any, BinaryIO

#: Names the file to which a command appends its events, one line of JSON each.
EVENTS_VARIABLE = "CHESSMARRO_EVENTS"


class Progress:
    def __init__(self) -> None:
        ipython = sys.modules.get("IPython")
        self._in_notebook = hasattr(ipython and ipython.get_ipython(), "kernel")
        self._bar: Any = None
        self._unfinished_line = b""

    def update(self, events: BinaryIO) -> None:
        """Shows the events that have arrived since the last call."""
        *lines, self._unfinished_line = (self._unfinished_line + events.read()).split(b"\n")
        for line in lines:
            event = json.loads(line)
            if event["event"] == "progress":
                self.show(event["task"], round(100 * event["share"]), event["message"])
            elif event["event"] == "message":
                self.say(event["message"])

    def say(self, message: str) -> None:
        self._overwrite("")
        # A notebook paints standard error red.
        print(message, file=sys.stdout if self._in_notebook else sys.stderr, flush=True)

    def close(self) -> None:
        self._overwrite("")
        if self._bar:
            self._draw("")

    def show(self, task: str, percent: int, message: str) -> None:
        if self._in_notebook:
            self._draw(f'{escape(task)} <progress value="{percent}" max="100"></progress> {escape(message)}')
        else:
            self._overwrite(f"{task} {percent}%: {message}")

    def _draw(self, html: str) -> None:
        if self._bar:
            self._bar.update({"text/html": html}, raw=True)
        else:
            self._bar = sys.modules["IPython.display"].display({"text/html": html}, raw=True, display_id=True)

    def _overwrite(self, line: str) -> None:
        if not self._in_notebook and sys.stderr.isatty():
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
