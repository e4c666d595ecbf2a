"""Cargo's own tools find what they should in the repository."""

import os
import subprocess

import pytest
import tomllib

from bench.program import ROOT


def test_the_fuzz_manifest_is_one_that_cargo_fuzz_lists():
    manifest = tomllib.loads((ROOT / "fuzz/Cargo.toml").read_text())
    assert manifest["package"]["metadata"]["cargo-fuzz"] is True
    targets = {path.stem for path in (ROOT / "fuzz/fuzz_targets").glob("*.rs")}
    assert targets and {program["name"] for program in manifest["bin"]} == targets


@pytest.mark.slow
def test_cargo_install_finds_one_package_in_the_last_commit(tmp_path):
    # Asked for a program that does not exist, Cargo chooses the package and stops before compiling.
    command = "cargo", "install", "--locked", "--git", ROOT.as_uri(), "--root", tmp_path, "--bin", "absent"
    environment = os.environ | {"CARGO_TARGET_DIR": str(tmp_path / "target")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert "Installing chessmarro v" in done.stderr and "no bin target" in done.stderr, done.stderr
