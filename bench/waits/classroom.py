"""A running server with a class's work in it."""

import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from ..program import CHESSMARRO, serving
from ..teaching import Classroom
from .inputs import Inputs, counted

STUDENT = "student"
PATIENCE_SECONDS = 120


def folder_of(inputs: Inputs) -> Path:
    return inputs.folder / "classroom"


def _wait_until(is_done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not is_done():
        if time.monotonic() > deadline:
            raise SystemExit("the classroom's jobs did not finish")
        time.sleep(0.1)


@cache
def classroom_of(inputs: Inputs) -> tuple[Classroom, str]:
    """Its jobs have finished, so it takes no time from the rows. The text says what it holds."""
    options = "--device", "cpu", "--threads", inputs.setting.threads
    facts, _ = inputs.cleanup.enter_context(serving(CHESSMARRO, folder_of(inputs), *options))
    classroom = Classroom(facts)
    students = inputs.pick(1, 30)
    for nickname in [STUDENT, *(f"student{number}" for number in range(1, students))]:
        classroom.ask("session/claim", b"", nickname)

    moves = {row["fen"]: row["move"] for row in inputs.positions(5, 1_000)}
    classroom.ask("import", "\n".join(["fen", *moves]).encode())
    made = [
        classroom.ask("exercises", {"fen": fen, "line": [moves[fen]]})
        for fen in list(moves)[: inputs.pick(2, 50)]
    ]
    classroom.ask("assignments", {"title": "homework", "exercises": [exercise["id"] for exercise in made]})

    for game in inputs.games(1, 3):
        classroom.ask("games?side=white", str(game).encode(), STUDENT)
    classroom.ask("competition", {"players": ["starter", "level:1"], "games": inputs.pick(2, 20), "nodes": 1})
    _wait_until(lambda: classroom.ask("competition")["state"] != "running")
    _wait_until(lambda: classroom.ask("profile", nickname=STUDENT)["waiting_games"] == 0)
    return (
        classroom,
        f"{counted(students, 'student')}, {counted(len(classroom.ask('scenarios')), 'scenario')}",
    )
