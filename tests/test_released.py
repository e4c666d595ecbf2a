"""Whatever a release wrote still opens, and whatever it offered is still there.

The folder's README says what it holds. test_released_package.py does the same for the Python package.
"""

import json
import re

import pandas as pd
import pytest
from conftest import outside_folder
from server import Server

from bench.program import ROOT

RELEASES = "bc8f5c7", "e1bd252"
#: The flags that CHANGELOG.md says have gone.
REMOVED = {"--runtime"}
COMMANDS = [
    "prepare", "inspect", "encode", "label", "train", "finetune", "eval",
    "predict", "export", "publish", "tournament", "selfplay", "review", "doctor",
]  # fmt: skip


@pytest.fixture(params=RELEASES)
def expected(chessmarro, request):
    """What the release answered. Its files are copied to the program's folder."""
    release = outside_folder("CHESSMARRO_RELEASED", "../shared/released") / request.param
    # File by file, since the originals are read-only and a copied folder would be too.
    for path in release.rglob("*"):
        if path.is_file():
            chessmarro.write(path.relative_to(release), path.read_bytes())
    return json.loads((release / "expected.json").read_text())


def key_paths(value, prefix=""):
    """Such as `.results[].top1`."""
    if isinstance(value, list):
        for item in value:
            yield from key_paths(item, f"{prefix}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{prefix}.{key}"
            yield from key_paths(item, f"{prefix}.{key}")


def json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def tensor_header(path):
    content = path.read_bytes()
    return json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])


@pytest.mark.parametrize("backend", ["native", "libtorch"])
def test_each_model_gives_its_recorded_answer(chessmarro, expected, backend):
    for model, recorded in expected["predictions"].items():
        answer = chessmarro("predict", model, expected["fen"], "--backend", backend, "--device", "cpu")
        assert answer["move"] == recorded["move"], model
        assert answer["value"] == pytest.approx(recorded["value"], abs=1e-4), model
        assert answer["policy"] == pytest.approx(recorded["policy"], abs=1e-4), model


def test_each_dataset_reads_back_whole(chessmarro, expected):
    for name, positions in expected["positions"].items():
        assert chessmarro("inspect", name)["positions"] == positions
        stored = pd.read_parquet(chessmarro.folder / name)
        pd.testing.assert_frame_equal(chessmarro.prepare(name)[1][stored.columns], stored)


def test_the_games_give_the_same_dataset_again(chessmarro, expected):
    stored = pd.read_parquet(chessmarro.folder / "games.parquet")
    pd.testing.assert_frame_equal(chessmarro.prepare("games.pgn")[1][stored.columns], stored)


def test_the_unfinished_run_goes_on_to_its_end(chessmarro, expected):
    before = json_lines(chessmarro.folder / "run/metrics.jsonl")
    done = chessmarro(*expected["unfinished"]["run"])
    assert f"resuming from step {before[-1]['step']}" in chessmarro.messages
    assert done["finished"] and done["steps"] == 600
    records = json_lines(chessmarro.folder / "run/metrics.jsonl")
    assert all(old.items() <= new.items() for old, new in zip(before, records, strict=False))
    assert records[-1]["step"] == 600 and records[-1]["loss"] < before[0]["loss"] / 2


@pytest.mark.parametrize("expected", ["bc8f5c7"], indirect=True)
@pytest.mark.parametrize("backend", ["native", "libtorch"])
def test_the_optimisers_state_is_carried_into_format_2(chessmarro, expected, backend):
    resume = *expected["unfinished"]["run"], "--device", "cpu", "--set", "decay=0", "--backend", backend
    chessmarro(*resume, "--steps", 87)
    chessmarro(*resume, "--steps", 90)
    # What the release gets from the same two commands. Without Muon's momentum its loss is 2.485.
    last = json_lines(chessmarro.folder / "run/metrics.jsonl")[-1]
    assert (last["loss"], last["val_log_loss"]) == pytest.approx((2.7203, 3.2790), abs=5e-4)

    header = tensor_header(chessmarro.folder / "run/checkpoints/last.safetensors")
    assert json.loads(header.pop("__metadata__")["chessmarro.checkpoint"])["version"] == 2
    learned = [name for name in header if not name.startswith("optimizer.") and ".running_" not in name]
    for name in learned:
        assert any(key.startswith(f"optimizer.{name}.") for key in header), name


def test_the_unfinished_tournament_goes_on_to_its_end(chessmarro, expected):
    _, *before = json_lines(chessmarro.folder / "cup/games.jsonl")
    done = chessmarro(*expected["unfinished"]["cup"])
    assert (done["resumed"], done["games"]) == (len(before), 12)
    _, *after = json_lines(chessmarro.folder / "cup/games.jsonl")
    assert after[: len(before)] == before
    assert sorted(game["round"] for game in after) == list(range(12))


@pytest.mark.parametrize("expected", ["e1bd252"], indirect=True)
@pytest.mark.parametrize("job", ["cup", "tuning"])
def test_a_job_of_the_second_starter_goes_on_with_it(chessmarro, expected, job):
    done = chessmarro(*expected["unfinished"][job])
    assert "now called starter-2" in chessmarro.messages
    assert (
        done["resumed"] > 0 if job == "cup" else done["finished"] and "from step 0" not in chessmarro.messages
    )


@pytest.mark.parametrize(
    ("expected", "foxes", "shares"),
    [
        ("bc8f5c7", {"Fox": "c4f7", "fox": "h5f7"}, {"h5f7:0.6", "c4f7:0.2", "h5e5:0.2"}),
        ("e1bd252", {"Fox": "h5f7"}, {"h5f7:0.75", "h5e5:0.25"}),
    ],
    indirect=["expected"],
)
def test_the_classroom_keeps_every_answer(chessmarro, expected, foxes, shares):
    answers = foxes | {"owl": "h5f7", "ñu": "h5e5"}
    with Server(chessmarro, "classroom") as server:
        (listed,) = server.teacher("GET", "scenarios")
        assert (listed["fen"], listed["title"]) == (expected["fen"], "Mate del pastor")
        server("PUT", f"scenarios/{listed['id']}/answer", {"move": "Qxf7#"}, nickname="lynx")
    with Server(chessmarro, "classroom") as server:
        proposals = server.teacher("GET", f"scenarios/{listed['id']}")["proposals"]
    kept = {vote["author"]: proposal["move"] for proposal in proposals for vote in proposal["votes"]}
    assert kept == answers | {"lynx": "h5f7"}
    (policy,) = chessmarro.prepare("classroom")[1].policy
    assert set(policy.split()) == shares


@pytest.mark.parametrize("expected", ["e1bd252"], indirect=True)
def test_the_classroom_keeps_its_marks_and_its_students_games(chessmarro, expected):
    with Server(chessmarro, "classroom") as server:
        marks = server.teacher("GET", f"assignments/{expected['assignment']['id']}/csv")
        # Later columns follow those that the release had.
        for row, released in zip(
            marks.decode().splitlines(), expected["assignment"]["csv"].splitlines(), strict=True
        ):
            assert row.startswith(f"{released},")
        assert sum(student["games"] for student in server.teacher("GET", "students")) == 2


def test_every_flag_is_still_there(chessmarro, expected):
    for command, flags in expected["flags"].items():
        listed = re.findall(r"^ {2,6}(?:-\w, )?(--[\w-]+)", chessmarro.run(command, "--help"), re.MULTILINE)
        assert set(flags) - set(listed) <= REMOVED, command
    assert all(f"{flag}` is gone" in (ROOT / "CHANGELOG.md").read_text() for flag in REMOVED)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_json_key_is_still_there(chessmarro, expected, command):
    assert set(expected["calls"]) <= set(COMMANDS)
    answer = chessmarro(*expected["calls"][command])
    assert not set(expected["json_keys"][command]) - set(key_paths(answer))


def test_every_route_is_still_there(chessmarro, expected):
    with Server(chessmarro, "classroom") as server:
        paths = server("GET", "openapi.json")["paths"]
    routes = {f"{method} {path}" for path, methods in paths.items() for method in methods}
    assert not set(expected["routes"]) - routes
