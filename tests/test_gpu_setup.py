"""`set_up_gpu`, with stand-ins for nvidia-smi and pip, and the loading of NVIDIA's libraries."""

import sys
from pathlib import Path

import pytest
import torch
from conftest import Program

import chessmarro as package
from bench.program import CHESSMARRO


@pytest.fixture
def installs(tmp_path, monkeypatch):
    """Gives what pip is asked for, on a machine with these cards and this PyTorch."""

    def installs(cards, version):
        (tmp_path / "version.py").write_text(f"__version__ = {version!r}")
        asked = tmp_path / "asked"
        asked.touch()
        for name, script in [("nvidia-smi", f"printf '{cards}'"), ("python", f'echo "$@" > {asked}')]:
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setattr("sys.executable", str(tmp_path / "python"))
        monkeypatch.setattr("chessmarro._gpu.torch_folder", lambda: version and tmp_path)
        return package.set_up_gpu(), asked.read_text()

    return installs


@pytest.mark.parametrize(
    "cards, version, build",
    [
        ("580.105.08, 6.0\n", "2.10.0+cu128", "cu126"),
        ("580.105.08, 6.0\n", "2.11.0+cu130", "cu126"),
        ("580.105.08, 7.5\n580.105.08, 7.5\n", "2.10.0+cu128", "cu128"),
        ("580.105.08, 7.5\n", "2.10.0+cpu", "cu130"),
        ("550.54.15, 7.5\n", None, "cu126"),
        ("570.10, 12.0\n", "2.11.0+cpu", "cu128"),
    ],
)
def test_the_build_fits_the_card_and_the_driver(installs, cards, version, build):
    chosen, asked = installs(cards, version)
    assert chosen == build and f"torch==2.11.0+{build} " in asked and asked.endswith(f"/whl/{build}\n")


def test_nothing_is_installed_without_need(installs):
    assert installs("", "2.10.0+cu128") == (None, "")
    assert installs("580.1, 7.5\n", "2.11.0+cu128") == ("cu128", "")
    with pytest.raises(package.Error, match="update the driver"):
        installs("470.1, 3.7\n", None)


@pytest.mark.parametrize("command", [CHESSMARRO, Path(sys.executable).with_name("chessmarro")])
def test_kernels_compile_with_another_cuda_on_the_library_path(tmp_path, command):
    for library in Path(torch.__file__).parent.parent.glob("nvidia/*/lib/lib*.so.*"):
        if library.name.startswith(("libnvrtc", "libnvJitLink", "libcublas")):
            (tmp_path / library.name).write_text("whoever loads this one fails")
    program = Program(tmp_path, command)
    program.environment["LD_LIBRARY_PATH"] = str(tmp_path)
    survey = program("doctor")
    assert survey["libtorch"] and survey["compiles_kernels"] == bool(torch.version.cuda), survey["problems"]
