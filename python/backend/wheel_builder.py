"""The wheel's build back end: maturin, once or twice.

Where there is an NVIDIA GPU or the right PyTorch, a second build is linked to libtorch, and goes into the
first as a patch, which is a fifth of its size. So the package works with any PyTorch or none, and uses a GPU beside the right
one. The setting `profile` names Cargo's.
"""

import base64
import hashlib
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
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

TORCH = "2.11"
ZSTD = "zstandard"
SOURCES = Path(__file__).parent.parent
LIBRARY = "chessmarro/_native.abi3.so"
PATCH = "chessmarro/_with_torch.zst"
#: The window, of 256 MB, holds both libraries.
WINDOW_LOG = 28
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
    wanted = list(maturin.get_requires_for_build_wheel(config_settings))
    if links_libtorch():
        wanted += [ZSTD] if libtorch() else [ZSTD, f"torch=={TORCH}.*"]
    return wanted


def patch_between(original: bytes, changed: bytes, level: int) -> bytes:
    import zstandard

    # The tables must reach back over all of the original.
    parameters = zstandard.ZstdCompressionParameters.from_level(
        level, window_log=WINDOW_LOG, chain_log=WINDOW_LOG - 1, hash_log=WINDOW_LOG - 3, write_checksum=True
    )
    prefix = zstandard.ZstdCompressionDict(original, zstandard.DICT_TYPE_RAWCONTENT)
    return zstandard.ZstdCompressor(dict_data=prefix, compression_params=parameters).compress(changed)


def add_to(wheel: Path, name: str, content: bytes) -> None:
    with zipfile.ZipFile(wheel) as old:
        members = [(member, old.read(member)) for member in old.infolist()]
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    line = f"{name},sha256={digest},{len(content)}\n".encode()
    with zipfile.ZipFile(wheel, "w") as new:
        new.writestr(name, content)
        for member, own in members:
            new.writestr(member, line + own if member.filename.endswith("/RECORD") else own, compresslevel=9)


def library_in(wheel: Path) -> bytes:
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(LIBRARY)


def _profile(config_settings: Settings) -> str:
    return str((config_settings or {}).get("profile", "release"))


def _without_torch(config_settings: Settings) -> dict[str, list[str]]:
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
    return {
        "build-args": [
            "--profile",
            _profile(config_settings),
            *maturin.get_maturin_pep517_args(config_settings),
        ]
    }


def patch_for(library: bytes, config_settings: Settings) -> bytes:
    """Builds the library that is linked to libtorch."""
    os.environ["LIBTORCH"] = libtorch()
    # Only scripts/release links it in a way that passes an audit, and only there is the size worth minutes.
    profile = _profile(config_settings)
    is_release = profile == "dist"
    arguments = (
        _without_torch(config_settings)["build-args"]
        if is_release
        else ["--profile", profile, "--auditwheel", "skip"]
    )
    with tempfile.TemporaryDirectory() as scratch:
        other = maturin.build_wheel(scratch, {"build-args": [*arguments, "--features", "torch"]})
        return patch_between(library, library_in(Path(scratch, other)), 19 if is_release else 6)


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    name = str(maturin.build_wheel(wheel_directory, _without_torch(config_settings), metadata_directory))
    if links_libtorch():
        wheel = Path(wheel_directory, name)
        add_to(wheel, PATCH, patch_for(library_in(wheel), config_settings))
    return name


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """The library and its patch go beside the Python sources."""
    name = str(maturin.build_editable(wheel_directory, _without_torch(config_settings), metadata_directory))
    (SOURCES / PATCH).unlink(missing_ok=True)
    if links_libtorch():
        (SOURCES / PATCH).write_bytes(patch_for((SOURCES / LIBRARY).read_bytes(), config_settings))
    return name


get_requires_for_build_editable = get_requires_for_build_wheel
