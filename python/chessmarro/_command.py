"""The `chessmarro` command: with libtorch where the right PyTorch is installed, and without it elsewhere."""

import ctypes
import importlib.util
import re
import shlex
import signal
import sys
import tempfile
from pathlib import Path
from types import ModuleType

from . import _native
from ._ranks import Ranks

#: libtorch's C++ interface changes with each minor version.
TORCH = "2.11"
PROGRAM = sys.executable, ["-m", "chessmarro"]
#: What turns this package's library into the one that is linked to libtorch.
PATCH = Path(__file__).with_name("_with_torch.zst")
#: NVIDIA's other libraries need these, and would take an older CUDA's from the library path before their own.
PRELOADED = "libcublasLt.so.*[0-9]", "libnvJitLink.so.*[0-9]"


class NoTorch(Exception):
    """Why there is none, and what to do."""


def torch_folder() -> Path | None:
    """Found without importing it, which would take seconds."""
    spec = importlib.util.find_spec("torch")
    return Path(spec.origin).parent if spec and spec.origin else None


def torch_version(folder: Path) -> str:
    """With its build, as in 2.11.0+cu126."""
    found = re.search(r"__version__ = ['\"](.+?)['\"]", (folder / "version.py").read_text(encoding="utf-8"))
    return found[1] if found else "of no known version"


def _patched_library() -> ModuleType:
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, "_native.abi3.so")
        try:
            _native.apply_patch(_native.__file__, PATCH, library)
        except OSError as error:
            raise NoTorch(
                f"its library could not be unpacked ({error}); make room in {tempfile.gettempdir()}, "
                "or install this package again"
            ) from None
        spec = importlib.util.spec_from_file_location("_native", library)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module


def _with_torch() -> ModuleType:
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    if not PATCH.exists():
        where = (
            f'run: {pip} "torch=={TORCH}.*", and then install this package again'
            if sys.platform == "linux"
            else "use WSL, Docker, Colab or Kaggle"
        )
        raise NoTorch(f"this package was built without it; {where}")
    folder = torch_folder()
    if not folder:
        raise NoTorch(f'PyTorch is not installed; run: {pip} "torch=={TORCH}.*"')
    try:
        version = torch_version(folder)
        if not version.startswith(f"{TORCH}."):
            raise NoTorch(f'PyTorch {version} is installed, not {TORCH}; run: {pip} "torch=={TORCH}.*"')
        for library in (path for name in PRELOADED for path in folder.parent.glob(f"nvidia/*/lib/{name}")):
            ctypes.CDLL(str(library))
        # The portable wheel names no library of PyTorch's, and finds their functions among the global ones.
        ctypes.CDLL(str(folder / "lib/libtorch.so"), ctypes.RTLD_GLOBAL)
        return _patched_library()
    except (OSError, ImportError) as error:
        raise NoTorch(
            f'PyTorch does not load ({error}); run: {pip} --force-reinstall "torch=={TORCH}.*"'
        ) from None


def main() -> None:
    # The program handles Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    native, way_to_torch = _native, ""
    try:
        if _native.needs_libtorch(sys.argv):
            native = _with_torch()
    except NoTorch as advice:
        way_to_torch = str(advice)
    ranks = Ranks([PROGRAM[0], *PROGRAM[1], *sys.argv[1:]])
    ranks.leave(native.main(sys.argv, PROGRAM, ranks.join, way_to_torch))
