"""This build against another, such as the last release's. CHESSMARRO_BASELINE names that one's folder."""

import os
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow.parquet as pq

from .data import Setting
from .program import CHESSMARRO, ROOT, Run, peak_megabytes, run

# An even number, so that each build goes first equally often.
ROUNDS = 4
STARTS = 10
PREPARED_POSITIONS = 10_000_000
GAMES = ROOT / "sample/test-games.pgn.zst"
# The name `starter` may mean another network in each build.
FIRST_STARTER = ROOT / "model/starter-1.safetensors"

Rates = dict[str, float]


@dataclass
class Build:
    folder: Path
    """Laid out as target/release is."""
    setting: Setting

    @property
    def program(self) -> Path:
        return self.folder / "chessmarro"

    @cached_property
    def dataset(self) -> Path:
        """Its own, since an older build cannot read a newer one's."""
        path = Path(tempfile.mkdtemp(dir=self.setting.folder), "games.parquet")
        self.run("prepare", self.setting.games, "-o", path)
        return path

    def run(self, *arguments: object) -> Run:
        return run(self.program, *arguments, "--threads", self.setting.threads, "--json")


def release(setting: Setting) -> None:
    folder = os.environ.get("CHESSMARRO_BASELINE")
    if not folder:
        raise SystemExit("set CHESSMARRO_BASELINE to the other build's target/release")
    ours = Build(CHESSMARRO.parent, setting)
    baseline = Build(Path(folder).absolute(), setting)
    differences = _compare_moves(ours, baseline)
    for name, build in [("ours", ours), ("baseline", baseline)]:
        seconds = statistics.median(run(build.program, "--version").seconds for _ in range(STARTS))
        peak = peak_megabytes(build.program, "--version")
        print(f"--version, {name}: {1000 * seconds:.1f} ms and {peak:.0f} MB", flush=True)
    for measure in [_prepare, _loader, _step, _inference, _search]:
        _compare_rates(measure, ours, baseline)
    if differences:
        raise SystemExit(f"the builds choose other moves in: {', '.join(differences)}")


def _compare_rates(measure: Callable[[Build], Rates], ours: Build, baseline: Build) -> None:
    """Takes the ratio within each round, so that a drift in the machine's speed cancels."""
    our_rates, baseline_rates = list[Rates](), list[Rates]()
    turns = [(ours, our_rates), (baseline, baseline_rates)]
    for _ in range(ROUNDS):
        for build, rates in turns:
            rates.append(measure(build))
        turns.reverse()
    for name in our_rates[0]:
        new = [rates[name] for rates in our_rates]
        old = [rates[name] for rates in baseline_rates]
        ratios = [a / b for a, b in zip(new, old, strict=True)]
        print(
            f"{name}: {statistics.median(new):,.0f}/s; baseline {statistics.median(old):,.0f};"
            f" ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


def _prepare(build: Build) -> Rates:
    games = build.setting.copies(PREPARED_POSITIONS)
    output = build.setting.folder / "long.parquet"
    done = build.run("prepare", *games, "--limit", PREPARED_POSITIONS, "-o", output, "--force")
    # Left in, a build's slow start would hide that the other one reads more slowly.
    start = run(build.program, "--version").seconds
    return {"prepare": done.json["positions"] / (done.seconds - start)}


def _loader(build: Build) -> Rates:
    threads = str(build.setting.threads)
    done = run(build.folder / "examples/loader_rate", build.dataset, RAYON_NUM_THREADS=threads)
    return {"loader": float(done.output.split()[0])}


def _step(build: Build) -> Rates:
    options = "--config", "small", "--device", "cpu", "--time", "2s"
    # The first release had only libtorch, and no flag to choose it.
    chooses = "--backend" in run(build.program, "train", "--help").output
    flags = ["--backend", "libtorch"] if chooses else []
    done = build.run("bench", "--train", build.dataset, *options, *flags)
    return {"training step, libtorch": done.json["training"]["positions_per_second"]}


def _inference(build: Build) -> Rates:
    done = build.run("bench", FIRST_STARTER, "--device", "cpu", "--batch", "1,256", "--time", "500ms")
    rates = {}
    for backend in done.json["backends"]:
        for speed in backend["inference"]:
            name = f"inference, {backend['backend']} {backend['precision']}, batch {speed['batch']}"
            rates[name] = speed["positions_per_second"]
    return rates


def _search(build: Build) -> Rates:
    done = build.run("bench", FIRST_STARTER, "--search", "--device", "cpu", "--time", "1s").json
    return {"tree search": done["search"]["nodes_per_second"], "classic": done["classic"]["nodes_per_second"]}


def _compare_moves(ours: Build, baseline: Build) -> list[str]:
    """Returns the names of the cases that differ."""
    cases: dict[str, Callable[[Build], list[object]]] = {
        "tree search": lambda build: _searched(build, FIRST_STARTER, "--nodes", 200),
        "sampled tree search": lambda build: _searched(
            build, FIRST_STARTER, "--nodes", 30, "--temperature", 1
        ),
        "classic": lambda build: _searched(build, "classic", "--nodes", 20_000),
        "level 2": lambda build: _searched(build, FIRST_STARTER, "--level", 2),
        "self-play": _self_played,
    }
    differences = []
    for name, play in cases.items():
        new, old = play(ours), play(baseline)
        same = sum(a == b for a, b in zip(new, old, strict=False))
        print(f"{name}, with one seed: {same} of {len(old)} moves are the same", flush=True)
        if new != old or not old:
            differences.append(name)
    return differences


def _searched(build: Build, model: Path | str, *flags: object) -> list[object]:
    positions = GAMES, "--sample", 0.02, "--limit", 60
    done = build.run("predict", model, *positions, "--seed", 7, "--device", "cpu", *flags)
    return [(answer["fen"], answer["move"]) for answer in done.json["predictions"]]


def _self_played(build: Build) -> list[object]:
    output = build.setting.folder / "selfplay.parquet"
    games = "--games", 4, "--nodes", 24, "--max-plies", 60
    build.run("selfplay", FIRST_STARTER, "-o", output, "--force", "--seed", 7, "--device", "cpu", *games)
    return list(pq.read_table(output, columns=["fen", "move", "policy"]).to_pylist())
