"""Runs a program and measures it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
CHESSMARRO = Path(os.environ.get("CHESSMARRO_PROGRAM") or ROOT / "target/release/chessmarro").absolute()
EXAMPLES = CHESSMARRO.parent / "examples"
#: The library beside `chessmarro` that runs networks on libtorch.
TORCH_LIBRARY = "libchessmarro_torch.so"
PRINT_PEAK = """
import os, sys
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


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


@contextmanager
def serving(program: Path, *arguments: object) -> Iterator[tuple[dict[str, Any], int]]:
    """Runs `serve` on a free port. Gives the JSON that it prints, and its process's number."""
    command = program, "serve", *arguments, "--port", 0, "--json"
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline()), server.pid
        finally:
            server.terminate()


def settings(*pairs: str) -> list[str]:
    return [word for pair in pairs for word in ["--set", pair]]


def peak_megabytes(*command: object) -> float:
    """The kernel's count is never below the size of the parent, so a bare Python of 10 MB starts it."""
    kilobytes = int(run(sys.executable, "-I", "-S", "-c", PRINT_PEAK, *command).output)
    return kilobytes * 1024 / 1e6


def compare(what: str, ours: float, peer_name: str, peer: float) -> None:
    print(f"{what}: {ours:,.0f} positions/s; {peer_name} {peer:,.0f}; ratio {ours / peer:.2f}", flush=True)
