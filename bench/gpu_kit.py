"""The half of the wheel that has libtorch. It can do all that the other does, and is all that a GPU check needs."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

from .program import ROOT

KIT = ROOT / "dist/gpu-check.zip"
MODULE = "_native.abi3.so"


def pack(kit: Path) -> None:
    (wheel,) = ROOT.glob("dist/chessmarro-*.whl")
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile(kit, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            if name != f"chessmarro/{MODULE}":
                target.writestr(name, source.read(name))


def unpack(kit: Path, folder: Path, libtorch: Path) -> Path:
    """Sets this process's environment so that its children import the kit. Returns its `chessmarro` command."""
    with zipfile.ZipFile(kit) as archive:
        archive.extractall(folder)
    shutil.copy(folder / "chessmarro/_with_torch" / MODULE, folder / "chessmarro")
    libraries = [str(libtorch), os.environ.get("LD_LIBRARY_PATH")]
    os.environ.update(PYTHONPATH=str(folder), LD_LIBRARY_PATH=":".join(filter(None, libraries)))
    program = folder / "command"
    program.write_text(f"#!{sys.executable}\nimport chessmarro.__main__\n")
    program.chmod(0o755)
    return program


if __name__ == "__main__":
    pack(KIT)
