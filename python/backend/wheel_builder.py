"""The wheel's build back end: maturin, and Cargo for one more library.

Where there is an NVIDIA GPU or the right PyTorch, the wheel also gets the library that runs networks on libtorch.
So the package works with any PyTorch or none, and uses a GPU beside the right one. The setting `profile` names Cargo's.
"""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import sys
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
SOURCES = Path(__file__).parent.parent
LIBRARY = "chessmarro/libchessmarro_torch.so"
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
    if links_libtorch() and not libtorch():
        wanted.append(f"torch=={TORCH}.*")
    return wanted


def add_to(wheel: Path, name: str, content: bytes) -> None:
    with zipfile.ZipFile(wheel) as old:
        members = [(member, old.read(member)) for member in old.infolist()]
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    line = f"{name},sha256={digest},{len(content)}\n".encode()
    with zipfile.ZipFile(wheel, "w") as new:
        new.writestr(name, content, zipfile.ZIP_DEFLATED, compresslevel=9)
        for member, stored in members:
            is_record = member.filename.endswith("/RECORD")
            new.writestr(member, line + stored if is_record else stored, compresslevel=9)


def _profile(config_settings: Settings) -> str:
    return str((config_settings or {}).get("profile", "release"))


def _for_maturin(config_settings: Settings) -> dict[str, list[str]]:
    os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
    return {
        "build-args": [
            "--profile",
            _profile(config_settings),
            *maturin.get_maturin_pep517_args(config_settings),
        ]
    }


def built_library(config_settings: Settings) -> bytes:
    # With the program's package beside it, the crates that both use have the features that they were built with.
    packages = "-p", "chessmarro", "-p", "chessmarro-torch"
    command = "cargo", "build", "--locked", "--profile", _profile(config_settings), *packages, "--lib"
    messages = subprocess.check_output(
        [*command, "--message-format", "json-render-diagnostics"],
        cwd=SOURCES.parent,
        env=os.environ | {"LIBTORCH": libtorch()},
    )
    files = (Path(name) for line in messages.splitlines() for name in json.loads(line).get("filenames", []))
    return next(file for file in files if file.name == Path(LIBRARY).name).read_bytes()


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    name = str(maturin.build_wheel(wheel_directory, _for_maturin(config_settings), metadata_directory))
    if links_libtorch():
        add_to(Path(wheel_directory, name), LIBRARY, built_library(config_settings))
    return name


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    """Both libraries go beside the Python sources."""
    name = str(maturin.build_editable(wheel_directory, _for_maturin(config_settings), metadata_directory))
    (SOURCES / LIBRARY).unlink(missing_ok=True)
    if links_libtorch():
        (SOURCES / LIBRARY).write_bytes(built_library(config_settings))
    return name


get_requires_for_build_editable = get_requires_for_build_wheel
