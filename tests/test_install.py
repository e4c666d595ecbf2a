"""Each way to install, in a fresh environment outside the checkout. `make wheel` must have run."""

import json
import os
import resource
import subprocess
import venv
from pathlib import Path

import pytest
import torch
from conftest import TEST_GAMES, Program, limited
from test_train import assert_the_micro_batch_falls

from bench.program import ROOT

pytestmark = pytest.mark.slow

# The dependencies take ten minutes to compile, so they are kept for the next run.
BUILDING = {name: value for name, value in os.environ.items() if name != "LIBTORCH"}
BUILDING["CARGO_TARGET_DIR"] = str(ROOT / "target/installs")


def install(folder, *what):
    venv.create(folder / "fresh", with_pip=True)
    command = folder / "fresh/bin/pip", "install", "--quiet", *what
    subprocess.run(command, cwd=folder, env=BUILDING, check=True)
    return Program(folder, folder / "fresh/bin/chessmarro")


def go_through_every_step(program, data):
    command = ROOT / "scripts/release/try", data / "games", "tried", program.path
    subprocess.run(command, cwd=program.folder, env=program.environment | {"PATH": os.defpath}, check=True)
    folder = program.folder / "tried"
    assert program("inspect", folder / "run")["provenance"]["scores"]["val_top1"] > 0.2
    assert len(json.loads((folder / "scores.json").read_text())["results"]) == 3
    assert program("predict", folder / "network.onnx", "startpos")["move"] in ["e2e4", "d2d4"]
    assert (folder / "site/network.bin").exists()


@pytest.fixture
def wheel():
    (wheel,) = (ROOT / "dist").glob("*manylinux_2_28_x86_64.whl")
    return wheel


def test_the_wheel_is_small_and_trains_with_no_torch(wheel, tmp_path, data):
    assert wheel.stat().st_size < 35e6
    program = install(tmp_path, wheel)
    go_through_every_step(program, data)
    scores = program("eval", "starter", "--on", "classics", "--engine", "classic", "--engine-nodes", 100)
    assert [result["positions"] for result in scores["results"]] == [54, 54]


def test_the_wheel_says_how_to_get_torch_and_then_finds_it(wheel, tmp_path, dataset):
    program = install(tmp_path, wheel)
    (packages,) = tmp_path.glob("fresh/lib/python*/site-packages")
    training = "finetune", "starter", TEST_GAMES, "-o", "tuned", "--steps", 2, "--backend", "libtorch"
    fix = '-m pip install "torch==2.11.*"'
    assert "PyTorch is not installed" in program.fails(*training) and fix in program.messages
    (packages / "torch").mkdir()
    (packages / "torch/__init__.py").write_text("raise SystemExit('this one must not be loaded')")
    (packages / "torch/version.py").write_text("__version__ = '2.10.0+cu128'")
    assert "PyTorch 2.10.0+cu128 is installed, not 2.11" in program.fails(*training)
    assert fix in program("doctor")["problems"][0]

    (packages / "torch").rename(tmp_path / "other")
    (packages / "borrowed.pth").write_text(str(Path(torch.__file__).parent.parent))
    survey = program("doctor")
    assert survey["cuda_build"] == survey["compiles_kernels"] == bool(torch.version.cuda)
    assert (
        program(*training, "--set", "replay=0", "--set", "validation_positions=40")["backend"] == "libtorch"
    )
    ranks = (
        "train",
        TEST_GAMES,
        "-o",
        "ranks",
        "--config",
        "tiny",
        "--steps",
        20,
        "--gpus",
        2,
        "--device",
        "cpu",
    )
    assert program(*ranks)["steps"] == 20

    # What libtorch throws is caught across zig's link.
    job = "bench", "--backend", "libtorch", "--device", "cpu", "--threads", 2, "--batch", 65_535
    program.run(*job, status=1, preexec_fn=limited(resource.RLIMIT_DATA, 3 << 30))
    assert "libtorch ran out of memory" in program.messages and "frame #" not in program.messages
    assert_the_micro_batch_falls(program, dataset, "libtorch", 4 << 30)


def test_the_stand_alone_program_trains(tmp_path, data):
    subprocess.run(["tar", "-xzf", ROOT / "dist/chessmarro-linux-x86_64.tar.gz"], cwd=tmp_path, check=True)
    go_through_every_step(Program(tmp_path, tmp_path / "chessmarro"), data)


def test_pip_builds_the_last_commit(tmp_path, data):
    go_through_every_step(install(tmp_path, f"git+{ROOT.as_uri()}"), data)


def test_pip_installs_a_checkout_for_editing(tmp_path, data):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "checkout"], check=True)
    go_through_every_step(install(tmp_path, "--editable", tmp_path / "checkout"), data)


def test_cargo_builds_the_last_commit_with_no_flag(tmp_path, data):
    command = "cargo", "install", "--git", ROOT.as_uri()
    subprocess.run(command, cwd=tmp_path, env=BUILDING | {"CARGO_INSTALL_ROOT": str(tmp_path)}, check=True)
    go_through_every_step(Program(tmp_path, tmp_path / "bin/chessmarro"), data)


def test_the_quickstart_leaves_a_network(tmp_path):
    subprocess.run(["make", "quickstart", "TIME=5s", f"RUN={tmp_path / 'run'}"], cwd=ROOT, check=True)
    assert {"network.onnx", "network.pt", "report.html"} < {
        path.name for path in (tmp_path / "run").iterdir()
    }
