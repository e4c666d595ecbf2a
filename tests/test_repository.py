"""Cargo's own tools find what they should in the repository."""

import tomllib

from bench.program import ROOT


def test_the_fuzz_manifest_is_one_that_cargo_fuzz_lists():
    manifest = tomllib.loads((ROOT / "fuzz/Cargo.toml").read_text())
    assert manifest["package"]["metadata"]["cargo-fuzz"] is True
    targets = {path.stem for path in (ROOT / "fuzz/fuzz_targets").glob("*.rs")}
    assert targets and {program["name"] for program in manifest["bin"]} == targets
