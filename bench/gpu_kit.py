"""The wheel under a fixed name, and how to run it with no pip. It is all that a GPU check needs beside PyTorch."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

from .program import ROOT

KIT = ROOT / "dist/gpu-check.zip"


def pack(kit: Path) -> None:
    (wheel,) = ROOT.glob("target/wheel/chessmarro-*.whl")
    kit.parent.mkdir(exist_ok=True)
    shutil.copy(wheel, kit)


def unpack(kit: Path, folder: Path) -> Path:
    """Sets this process's environment so that its children import the kit. Returns its `chessmarro` command."""
    with zipfile.ZipFile(kit) as archive:
        archive.extractall(folder)
    os.environ["PYTHONPATH"] = str(folder)
    program = folder / "command"
    program.write_text(f"#!{sys.executable}\nimport chessmarro.__main__\n")
    program.chmod(0o755)
    return program


if __name__ == "__main__":
    pack(KIT)
