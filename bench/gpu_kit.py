"""What a machine with a GPU, PyTorch and no Rust needs, in files of under 50 MB, and how to run it with no pip.

`check` packs the wheel and the trainers' tests. `starter` packs the data of a `starter` run, and `run` goes on
with that run.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from .program import CHESSMARRO, ROOT

KIT = ROOT / "dist/gpu-check.zip"
TESTS = "trainers"
#: The exit status of `timeout`.
TIMED_OUT = 124
PART_BYTES = 48_000_000
STARTER_DATA = ["games/lichess-[2r]*", "more-games/*", "puzzles/lichess-puzzles-*"]


def built_tests() -> Path:
    """Cargo finds that they are up to date, or builds them, and says where they are."""
    command = "make", "--no-print-directory", "--silent", "trainer-tests", f"PROFILE={CHESSMARRO.parent.name}"
    built = map(json.loads, subprocess.check_output(command, cwd=ROOT, text=True).splitlines())
    return next(
        Path(file["executable"])
        for file in built
        if file.get("executable") and file["target"]["name"] == TESTS
    )


def pack(kit: Path) -> None:
    (wheel,) = ROOT.glob("target/wheel/chessmarro-*.whl")
    kit.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(wheel) as package:
        stripped = Path(scratch, TESTS)
        subprocess.run(["strip", "-o", stripped, built_tests()], check=True)
        with zipfile.ZipFile(kit, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(stripped, TESTS)
            for name in package.namelist():
                archive.writestr(name, package.read(name))


def unpack(kit: Path, folder: Path) -> Path:
    """Sets this process's environment so that its children import the kit. Returns its `chessmarro` command."""
    with zipfile.ZipFile(kit) as archive:
        archive.extractall(folder)
    os.environ["PYTHONPATH"] = str(folder)
    program = folder / "command"
    program.write_text(f"#!{sys.executable}\nimport chessmarro.__main__\n")
    for file in program, folder / TESTS:
        file.chmod(0o755)
    return program


def pack_starter(data: Path, work: Path, parts: Path) -> None:
    """`work` has Stockfish's labels."""
    whole = io.BytesIO()
    with tarfile.open(fileobj=whole, mode="w") as archive:
        for file in sorted(file for pattern in STARTER_DATA for file in data.glob(pattern)):
            archive.add(file, Path("data", file.relative_to(data)))
        for kind in "rare", "ordinary":
            archive.add(work / f"stockfish-{kind}.parquet", f"stockfish-{kind}.parquet")
    parts.mkdir(exist_ok=True)
    for old in parts.glob("starter-*.part"):
        old.unlink()
    whole.seek(0)
    for number, content in enumerate(iter(lambda: whole.read(PART_BYTES), b"")):
        (parts / f"starter-{number:02}.part").write_bytes(content)


def run_starter(kit: Path, work: Path, seconds: int, flags: list[str]) -> int:
    """Stops the run after so many seconds, as Ctrl-C would, so that the next call goes on from there."""
    unpacked = work / "unpacked"
    if not unpacked.exists():
        parts = sorted(kit.parent.glob("starter-*.part"))
        if not parts:
            raise SystemExit(f"this needs {kit.parent}/starter-*.part; `make starter-kit` makes them")
        with tarfile.open(fileobj=io.BytesIO(b"".join(part.read_bytes() for part in parts))) as archive:
            archive.extractall(work, filter="data")
        unpacked.touch()
    program = unpack(kit, work / "package")
    command = "timeout", "--signal=INT", str(seconds), ROOT / "scripts/starter/train", work / "data", work
    environment = os.environ | {"CHESSMARRO": str(program), "PYTHON": sys.executable}
    status = subprocess.run([*command, *flags], env=environment, check=False).returncode
    if status == TIMED_OUT:
        print("The time is up, and the run is saved. The same command goes on.", file=sys.stderr)
    return status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["check", "starter", "run"])
    parser.add_argument("--kit", type=Path, default=KIT)
    parser.add_argument("--work", type=Path, default=ROOT / "runs/starter")
    parser.add_argument("--seconds", type=int, default=570, help="for run: when to stop and save")
    arguments, flags = parser.parse_known_args()
    match arguments.job:
        case "check":
            pack(arguments.kit)
        case "starter":
            pack_starter(Path(os.environ["CHESSMARRO_DATA"]), arguments.work, arguments.kit.parent)
        case "run":
            sys.exit(run_starter(arguments.kit, arguments.work.resolve(), arguments.seconds, flags))


if __name__ == "__main__":
    main()
