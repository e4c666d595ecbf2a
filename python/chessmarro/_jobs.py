"""The commands as functions. Each runs in a process of its own, so that training's threads, memory and
libtorch never meet the notebook's.

A keyword is the flag of that name: `time="10m"` is `--time 10m`, `force=True` is `--force`, a list repeats
the flag, and `set={"blocks": 2}` is `--set blocks=2`.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import BinaryIO, TypeAlias

from . import _native
from ._command import PROGRAM
from ._pictures import Report, Result
from ._progress import EVENTS_VARIABLE, Progress
from ._ranks import STOP_WITH_INPUT
from ._signatures import with_flags

Name: TypeAlias = str | os.PathLike[str]
Flag: TypeAlias = Name | float | Sequence[Name | float] | Mapping[str, Name | float] | None

POLL_SECONDS = 0.1
#: How a command's error begins on standard error.
ERROR_PREFIX = re.compile(r"^error: ", re.MULTILINE)


def _words(flag: str, value: Flag) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = [
            f"{key}={str(item).lower() if isinstance(item, bool) else item}" for key, item in value.items()
        ]
    for item in value if isinstance(value, Sequence) and not isinstance(value, str) else [value]:
        if item is not None and item is not False:
            text = os.fspath(item) if isinstance(item, os.PathLike) else item
            yield f"--{flag.replace('_', '-')}" + ("" if item is True else f"={text}")


def _colab_secrets(words: list[str]) -> dict[str, str]:
    """Only the notebook's own process can read them. It asks its user first, so only a job for the Hub does."""
    if (
        "google.colab" in sys.modules
        and not os.environ.get("HF_TOKEN")
        and any(re.match(r"(--[\w-]+=)?hf:", word) for word in words)
    ):
        # It raises errors of its own for a secret that is missing or refused. The job then says how to sign in.
        with contextlib.suppress(Exception):
            from google.colab import userdata

            return {"HF_TOKEN": userdata.get("HF_TOKEN").strip()}
    return {}


def _follow(process: subprocess.Popen[bytes], progress: Progress, events: BinaryIO) -> None:
    while process.returncode is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(POLL_SECONDS)
        progress.update(events)


def run(command: str, /, *arguments: Name, **flags: Flag) -> Result:
    """Runs any command, shows its progress and returns its JSON. Interrupting it lets it save first."""
    if "-" in arguments or "-" in flags.values():
        raise _native.Error("a function has no standard input; give a file's name in place of -")
    options = [word for flag, value in flags.items() for word in _words(flag, value)]
    words = [
        PROGRAM[0],
        *PROGRAM[1],
        command,
        "--json",
        *options,
        "--",
        *(os.fspath(argument) for argument in arguments),
    ]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        open(Path(scratch, "events.jsonl"), "w+b") as events,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr,
        subprocess.Popen(
            words,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=stderr,
            env=os.environ | _colab_secrets(words) | {EVENTS_VARIABLE: events.name, STOP_WITH_INPUT: "1"},
            # Or it would get each Ctrl-C twice, and the second ends it unsaved. Windows reads the second of these.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process,
    ):
        progress = Progress()
        try:
            _follow(process, progress, events)
        except KeyboardInterrupt:
            assert process.stdin
            process.stdin.close()
            _follow(process, progress, events)
            raise
        finally:
            progress.close()
        # Keywords are flags, so the error is raised in the command line's words. Before it come only the
        # warnings of Python and libtorch.
        stderr.seek(0)
        warnings, *errors = ERROR_PREFIX.split(stderr.read(), maxsplit=1)
        if warnings.strip():
            progress.say(warnings.rstrip())
        if process.returncode:
            raise _native.Error("".join(errors).rstrip() or f"it ended with status {process.returncode}")
        output.seek(0)
        return Result(json.load(output))


def _with_report(result: Result, path: Name) -> Result:
    result.report = Report(path)
    return result


def sample(path: Name = "sample.pgn.zst") -> Path:
    """Writes the 2,000 generated games that come with the package, unless they are there."""
    games, file = _native.sample_games(), Path(path)
    if not file.exists():
        partial = file.with_name(f".{file.name}.partial")
        partial.write_bytes(games)
        partial.replace(file)
    elif file.read_bytes() != games:
        raise _native.Error(f"{file} is another file; choose another name")
    return file


@with_flags
def prepare(*inputs: Name, output: Name, **flags: Flag) -> Result:
    """Turns games, tables or test positions into a dataset.

    It returns the counts, such as `positions`, `games` and `rejected`.
    """
    return run("prepare", *inputs, output=output, **flags)


@with_flags
def train(*data: Name, output: Name, **flags: Flag) -> Result:
    """Trains a network on datasets, or on anything that `prepare` reads, into a run folder.

    It returns the held-out scores, such as `val_top1` and `val_log_loss`, and a notebook draws the run's report.
    A GPU needs `pip install "chessmarro[train]"`.
    """
    return _with_report(run("train", *data, output=output, **flags), output)


@with_flags
def finetune(model: Name, *data: Name, output: Name, **flags: Flag) -> Result:
    """Teaches a trained network a class's games or solutions.

    It returns the scores `before` and `after`, and their `change`.
    """
    return _with_report(run("finetune", model, *data, output=output, **flags), output)


@with_flags
def sweep(
    *data: Name,
    output: Name,
    tried: Mapping[str, Sequence[str | float]] | None = None,
    seeds: int = 2,
    **flags: Flag,
) -> Result:
    """Trains every combination of the `tried` settings, as in `{"blocks": [1, 2]}`, with each seed.

    It takes the flags of `train` too, and returns what `compare` does.
    """
    values = [f"{key}={','.join(map(str, items))}" for key, items in (tried or {}).items()]
    return _with_report(run("sweep", *data, output=output, seeds=seeds, **{"try": values}, **flags), output)


def compare(*runs: Name, html: Name | None = None, csv: Name | None = None, force: bool = False) -> Result:
    """Groups runs that differ only in their seeds, and says whether one group is really the best."""
    with tempfile.TemporaryDirectory() as scratch:
        page = html or Path(scratch, "runs.html")
        return _with_report(run("compare", *runs, html=page, csv=csv, force=force), page)


@with_flags
def eval(*models: Name, on: Name | Sequence[Name], html: Name | None = None, **flags: Flag) -> Result:
    """Scores and compares networks on a suite.

    It returns `results`, with each network's `top1` and other scores, and `comparisons`, with a test of each pair.
    """
    with tempfile.TemporaryDirectory() as scratch:
        page = html or Path(scratch, "scores.html")
        return _with_report(run("eval", *models, on=on, html=page, **flags), page)


def _with_page(
    command: str, games: Sequence[Name], output: Sequence[Name] | Name, /, **flags: Flag
) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "report.html")
        outputs = [output] if isinstance(output, str | os.PathLike) else output
        return _with_report(run(command, *games, output=[*outputs, page], **flags), page)


@with_flags
def review(*games: Name, output: Sequence[Name] | Name = (), **flags: Flag) -> Result:
    """Finds the decisions that cost a game."""
    return _with_page("review", games, output, **flags)


@with_flags
def profile(*games: Name, output: Sequence[Name] | Name = (), **flags: Flag) -> Result:
    """Finds the rating that each player's moves look like, and what they should work on."""
    return _with_page("profile", games, output, **flags)


@with_flags
def tournament(*players: Name, output: Name, **flags: Flag) -> Result:
    """Holds matches, and rates the players. It returns the `standings`."""
    return _with_report(run("tournament", *players, output=output, **flags), output)


@with_flags
def export(model: Name, *, output: Name, **flags: Flag) -> Result:
    """Writes a network as .onnx, .pt, .pth or .safetensors."""
    return run("export", model, output=output, **flags)


@with_flags
def publish(model: Name, **flags: Flag) -> Result:
    """Sends a network `to` a folder or a hub, or makes a `site` to play it on."""
    return run("publish", model, **flags)
