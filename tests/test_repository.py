"""The build's tools find what they should in the repository, and what they generate is up to date."""

import subprocess
import sys

import tomllib

from bench.program import ROOT
from bench.waits import commands, functions
from scripts.page_types import FILE, page_types


def test_the_windows_program_holds_its_c_runtime():
    ((_, settings),) = tomllib.loads((ROOT / ".cargo/config.toml").read_text())["target"].items()
    command = "rustc", "--print", "cfg", "--target", "x86_64-pc-windows-msvc", *settings["rustflags"]
    assert {'target_env="msvc"', 'target_feature="crt-static"'} < set(
        subprocess.check_output(command, text=True).split()
    )


def test_the_build_back_end_has_the_hooks_of_an_editable_install():
    code = (
        "from wheel_builder import build_editable, get_requires_for_build_editable as needs; print(needs())"
    )
    assert subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env={"PYTHONPATH": "python/backend"}
    ).startswith(b"[")


def test_the_pages_types_are_the_servers():
    assert FILE.read_bytes() == page_types(), "run `make types pages`"


def test_the_table_of_waits_has_every_command_and_function(monkeypatch):
    assert commands.untimed() == functions.untimed(commands.TIMED) == []
    monkeypatch.setattr(commands, "TIMED", commands.TIMED - {"export"})
    assert commands.untimed() == ["export"]
