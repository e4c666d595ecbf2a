"""Runs a program and measures it."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
CHESSMARRO = ROOT / "target/release/chessmarro"
EXAMPLES = CHESSMARRO.parent / "examples"


@dataclass
class Run:
    output: str
    seconds: float
    messages: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def run(*command: object, **environment: str) -> Run:
    start = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), check=False, capture_output=True, text=True, env=os.environ | environment
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return Run(done.stdout, time.perf_counter() - start, done.stderr)


def peak_megabytes(*command: object) -> float:
    """Reads the kernel's high-water mark. `ru_maxrss` would include the Python that forked it."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    kilobytes = 0
    while process.poll() is None:
        marks = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1:]
        kilobytes = int(marks[0].split()[0]) if marks else kilobytes
        time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return kilobytes * 1024 / 1e6


def compare(what: str, ours: float, peer_name: str, peer: float) -> None:
    print(f"{what}: {ours:,.0f} positions/s; {peer_name} {peer:,.0f}; ratio {ours / peer:.2f}", flush=True)
