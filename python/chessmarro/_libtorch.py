"""Loads the installed PyTorch's libtorch, for the library that runs networks on it."""

import ctypes
import importlib.util
import re
import shlex
import sys
from functools import cache
from pathlib import Path

#: libtorch's C++ interface changes with each minor version.
TORCH = "2.11"
LIBRARY = Path(__file__).with_name("libchessmarro_torch.so")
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


@cache
def find_library() -> Path:
    """Our library, with all that it needs already loaded."""
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    if not LIBRARY.exists():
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
        return LIBRARY
    except OSError as error:
        raise NoTorch(
            f'PyTorch does not load ({error}); run: {pip} --force-reinstall "torch=={TORCH}.*"'
        ) from None
