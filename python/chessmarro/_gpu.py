"""Installs the build of PyTorch that this machine's GPU needs."""

import shutil
import subprocess
import sys

from . import _native
from ._libtorch import TORCH, torch_folder, torch_version

#: Each build's oldest driver, and the compute capabilities that it has kernels for. The newest comes first.
BUILDS = {"cu130": (580, 7.5, 12.9), "cu126": (525, 5.0, 9.0), "cu128": (525, 7.5, 12.9)}
INDEX = "https://download.pytorch.org/whl"


def _cards() -> list[tuple[int, float]]:
    """Each one's driver and compute capability."""
    if sys.platform != "linux" or not shutil.which("nvidia-smi"):
        return []
    query = "nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    rows = [line.split(",") for line in done.stdout.splitlines() if not done.returncode]
    return [(int(driver.split(".")[0]), float(capability)) for driver, capability in rows]


def set_up_gpu() -> str | None:
    """Returns the build, such as "cu126". With no NVIDIA GPU it returns None, since a CPU needs no PyTorch.

    Call it before importing torch. It replaces any PyTorch that cannot train on this GPU.
    """
    cards = _cards()
    if not cards:
        return None
    fitting = [
        build
        for build, (oldest, least, most) in BUILDS.items()
        if all(driver >= oldest and least <= capability <= most for driver, capability in cards)
    ]
    if not fitting:
        raise _native.Error(
            f"PyTorch {TORCH} has no build for this GPU and its driver; update the driver, or train on the CPU"
        )
    folder = torch_folder()
    version, _, build = (torch_version(folder) if folder else "").partition("+")
    if version.startswith(f"{TORCH}.") and build in fitting:
        return build
    # Another release of the same build has most of NVIDIA's libraries already.
    build = build if build in fitting else fitting[0]
    print(f"Installing PyTorch {TORCH} for this GPU ({build}): up to 3 GB.", flush=True)
    # The build is part of the version, or pip would be content with another one of this release.
    wanted = f"torch=={TORCH}.0+{build}", "--index-url", f"{INDEX}/{build}"
    command = sys.executable, "-m", "pip", "install", "--quiet", *wanted
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise _native.Error(f"PyTorch could not be installed; is the internet on?\n{done.stderr}")
    return build
