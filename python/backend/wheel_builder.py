"""The wheel's build back end: maturin, once or twice.

Where there is an NVIDIA GPU or the right PyTorch, a first build is linked to libtorch, and its library goes
into the second, which is not. So the package works with any PyTorch or none, and uses a GPU beside the right
one. The setting `profile` names Cargo's.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import maturin
from maturin import build_sdist, get_requires_for_build_sdist, prepare_metadata_for_build_wheel

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

TORCH = "2.11"
LIBRARY = "_native.abi3.so"
WITH_TORCH = Path("python/chessmarro/_with_torch", LIBRARY)
FIND_TORCH = f"""
import importlib.metadata, os
torch = importlib.metadata.distribution('torch')
assert torch.version.startswith('{TORCH}.')
print(os.path.realpath(str(torch.locate_file('torch'))))"""

Settings = dict[str, Any] | None


def libtorch() -> str:
    """LIBTORCH, or a PyTorch that the build can see, or one that pip's isolation hides from it."""
    asked = (
        subprocess.run(
            [sys.executable, *flags, "-c", FIND_TORCH], capture_output=True, text=True, check=False
        )
        for flags in [[], ["-I"]]
    )
    return os.environ.get("LIBTORCH") or next(filter(None, (done.stdout.strip() for done in asked)), "")


def links_libtorch() -> bool:
    if sys.platform != "linux" or os.environ.get("CHESSMARRO_NO_TRAINING"):
        return False
    return bool(libtorch() or shutil.which("nvidia-smi"))


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    torch = [f"torch=={TORCH}.*"] if links_libtorch() and not libtorch() else []
    return [*maturin.get_requires_for_build_wheel(config_settings), *torch]


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
    profile = ["--profile", (config_settings or {}).get("profile", "release")]
    WITH_TORCH.unlink(missing_ok=True)
    try:
        if links_libtorch():
            os.environ["LIBTORCH"] = libtorch()
            with tempfile.TemporaryDirectory() as scratch:
                arguments = [*profile, "--features", "torch", "--auditwheel", "skip"]
                name = maturin.build_wheel(scratch, {"build-args": arguments})
                with zipfile.ZipFile(Path(scratch, name)) as wheel:
                    WITH_TORCH.write_bytes(wheel.read(f"chessmarro/{LIBRARY}"))
        arguments = [*profile, *maturin.get_maturin_pep517_args(config_settings)]
        return str(maturin.build_wheel(wheel_directory, {"build-args": arguments}, metadata_directory))
    finally:
        WITH_TORCH.unlink(missing_ok=True)
