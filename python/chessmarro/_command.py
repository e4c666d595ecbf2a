"""The `chessmarro` command: with libtorch where the right PyTorch is installed, and without it elsewhere."""

import ctypes
import importlib
import importlib.util
import os
import re
import shlex
import signal
import sys
from pathlib import Path
from types import ModuleType

from . import _native
from ._ranks import Ranks

#: libtorch's C++ interface changes with each minor version.
TORCH = "2.11"
PROGRAM = sys.executable, ["-m", "chessmarro"]
SET_PARENT_DEATH_SIGNAL = 1


class NoTorch(Exception):
    """Why there is none, and what to do."""


def _with_torch() -> ModuleType:
    name = f"{__package__}._with_torch._native"
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    if not importlib.util.find_spec(name):
        where = (
            f'run: {pip} "torch=={TORCH}.*", and then install this package again'
            if sys.platform == "linux"
            else "use WSL, Docker, Colab or Kaggle"
        )
        raise NoTorch(f"this package was built without it; {where}")
    spec = importlib.util.find_spec("torch")
    if not spec or not spec.origin:
        raise NoTorch(f'PyTorch is not installed; run: {pip} "torch=={TORCH}.*"')
    # Importing torch would take seconds.
    folder = Path(spec.origin).parent
    try:
        found = re.search(
            r"__version__ = ['\"](.+?)['\"]", (folder / "version.py").read_text(encoding="utf-8")
        )
        version = found[1] if found else "of no known version"
        if not version.startswith(f"{TORCH}."):
            raise NoTorch(f'PyTorch {version} is installed, not {TORCH}; run: {pip} "torch=={TORCH}.*"')
        ctypes.CDLL(str(folder / "lib/libtorch.so"))
        return importlib.import_module(name)
    except (OSError, ImportError) as error:
        raise NoTorch(
            f'PyTorch does not load ({error}); run: {pip} --force-reinstall "torch=={TORCH}.*"'
        ) from None


def main() -> None:
    # The program handles Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if "CHESSMARRO_FOLLOWED" in os.environ and sys.platform == "linux":
        # When a notebook's kernel is killed, the job saves and ends.
        ctypes.CDLL(None).prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGTERM)
    native, way_to_torch = _native, ""
    try:
        if _native.needs_libtorch(sys.argv):
            native = _with_torch()
    except NoTorch as advice:
        way_to_torch = str(advice)
    ranks = Ranks([PROGRAM[0], *PROGRAM[1], *sys.argv[1:]])
    ranks.leave(native.main(sys.argv, PROGRAM, ranks.join, way_to_torch))
