"""The files of each format version, which write_stored.py had the releases write, open and go on."""

import json
import shutil

import pandas as pd
import pytest
from conftest import TEST_GAMES
from server import Server
from write_stored import MATE

from bench.program import ROOT, settings

STORED = ROOT / "tests/stored"


@pytest.fixture(params=sorted(folder.name for folder in STORED.iterdir()))
def stored(chessmarro, request):
    shutil.copytree(STORED / request.param, chessmarro.folder, dirs_exist_ok=True)
    return chessmarro


@pytest.mark.parametrize("model", ["run", "network.onnx"])
def test_a_model_gives_its_recorded_answer(stored, model):
    recorded = json.loads((stored.folder / "prediction.json").read_text())
    answer = stored("predict", model, MATE)
    assert answer["value"] == pytest.approx(recorded["value"], abs=1e-4)
    assert answer["policy"] == pytest.approx(recorded["policy"], abs=1e-4)


def test_a_dataset_reads_back_whole(stored):
    rows = pd.read_parquet(stored.folder / "games.parquet")
    pd.testing.assert_frame_equal(stored.prepare("games.parquet")[1][rows.columns], rows)


def test_a_run_goes_on(stored):
    assert stored("train", "games.parquet", "-o", "run", "--resume", "--steps", 25)["steps"] == 25
    assert "resuming from step 20" in stored.messages


def test_a_tournament_plays_more_games(stored):
    done = stored("tournament", "run", "level:1", "--games", 4, "--nodes", 2, "-o", "cup")
    assert (done["resumed"], done["games"]) == (2, 4)


def test_a_classroom_keeps_its_answers_and_marks(stored):
    has_exercises = (stored.folder / "classroom/exercises.json").exists()
    with Server(stored, "classroom") as server:
        (scenario,) = server.teacher("GET", "scenarios")
        assert (scenario["fen"], scenario["title"], scenario["answered"]) == (MATE, "Back rank", 1)
        solved = {student["nickname"]: student["solved"] for student in server.teacher("GET", "students")}
        assert solved["owl"] == len(server.teacher("GET", "assignments")) == has_exercises


JOBS = {
    "tournament": lambda count: ["tournament", "starter", "level:1", "--nodes", 1, "--games", 2 * count],
    "finetune": lambda count: [
        *["finetune", "starter", TEST_GAMES, "--limit", 100, "--steps", count, "--resume"],
        *settings("replay=0", "validation_positions=40", "batch_size=8"),
    ],
}


@pytest.mark.parametrize("job", JOBS)
def test_a_job_goes_on_with_its_own_copy_of_a_retired_starter(chessmarro, run, job):
    chessmarro(*JOBS[job](1), "-o", "today")
    assert (chessmarro.folder / "today/.networks/starter.safetensors").read_bytes() == (
        ROOT / "model/starter.safetensors"
    ).read_bytes()

    # As a release would have left it whose `starter` was this network.
    retired = (run / "model.safetensors").read_bytes()
    chessmarro.write("earlier/.networks/starter.safetensors", retired)
    for count in [1, 2]:
        chessmarro(*JOBS[job](count), "-o", "earlier")
        assert "goes on with its copy" in chessmarro.messages
    assert (chessmarro.folder / "earlier/.networks/starter.safetensors").read_bytes() == retired
