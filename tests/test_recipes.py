"""Recipes: several stages from one file."""

import json
import time

import pytest
import tomllib
from conftest import TEST_GAMES
from safetensors import safe_open

TOP = """
preset = "tiny"
[model]
channels = 16
[train]
batch_size = 32
validation_positions = 300
checkpoint_seconds = 0
"""


def recipe(chessmarro, *stages, top=TOP):
    text = top + "".join(f"[[stage]]\n{stage}\n" for stage in stages)
    return "train", "--config", chessmarro.write("plans/recipe.toml", text)


def provenance(run):
    with safe_open(run / "model.safetensors", "numpy") as file:
        return json.loads(file.metadata()["chessmarro.model"])["provenance"]


@pytest.fixture
def three_stages(chessmarro, dataset, run):
    chessmarro.write("plans/engine.pgn.zst", TEST_GAMES.read_bytes())
    return [
        f'data = "{dataset}"\nsteps = 100\ndecay = 0',
        f'data = ["{dataset}", "engine.pgn.zst"]\nmix = [3, 1]\nteacher = "{run}"\nsteps = 60',
        f'data = "{dataset}"\ntrain.steps = 100\n[stage.optimizer]\nlearning_rate = 0.002',
    ]


def test_a_recipe_that_is_killed_in_each_stage_ends_with_the_same_bytes(chessmarro, dataset, three_stages):
    command = recipe(chessmarro, *three_stages)
    done = chessmarro(*command, "-o", "whole")
    whole, broken = chessmarro.folder / "whole", chessmarro.folder / "broken"
    assert [stage["steps"] for stage in done["stages"]] == [100, 60, 100] and done["steps"] == 260
    assert done["val_log_loss"] < done["stages"][0]["val_log_loss"]
    assert [source["name"] for source in done["stages"][1]["sources"]] == [dataset.name, "engine.pgn.zst"]
    records = [json.loads(line) for line in (whole / "metrics.jsonl").read_text().splitlines()]
    assert (records[-1]["stage"], records[-1]["step"]) == (3, 260)
    assert chessmarro("inspect", "whole")["run"]["history"] == records
    made = provenance(whole)
    assert (made["steps"], made["parent"], made["data"]) == (260, None, [dataset.name, "engine.pgn.zst"])
    assert [ancestor["relation"] for ancestor in made["ancestors"]] == ["teacher"]
    (result,) = chessmarro("eval", "whole", "--on", dataset, "--held-out", "--limit", 30_000)["results"]
    assert result["top1"] > 0.15

    for stage in 1, 2, 3:
        with chessmarro.start(*command, "-o", "broken", "--resume") as process:
            checkpoint = broken / f"stage-{stage}/checkpoints/last.safetensors"
            while not checkpoint.exists() and process.poll() is None:
                time.sleep(0.002)
            process.kill()
    assert "--resume" in chessmarro.fails(*command, "-o", "broken")
    chessmarro(*command, "-o", "broken", "--resume")
    assert (broken / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()


def test_a_recipe_can_be_given_more_steps_and_more_stages(chessmarro, dataset):
    place = dataset, "-o", "run", "--resume"
    chessmarro(*recipe(chessmarro, "steps = 20", "steps = 20"), *place)
    first = (chessmarro.folder / "run/stage-1/model.safetensors").read_bytes()
    assert chessmarro(*recipe(chessmarro, "steps = 20", "steps = 20"), *place, "--steps", 30)["steps"] == 50
    assert chessmarro.messages.count("resuming from step 20") == 2
    assert chessmarro(*recipe(chessmarro, "steps = 20", "steps = 30", "steps = 5"), *place)["steps"] == 55
    assert (chessmarro.folder / "run/stage-1/model.safetensors").read_bytes() == first
    assert chessmarro(*recipe(chessmarro, "steps = 60", "steps = 30"), *place)["steps"] == 90
    assert (chessmarro.folder / "run/stage-2.old-1/model.safetensors").exists()


def test_a_stage_that_diverges_goes_back(chessmarro, dataset):
    wild = "steps = 60\nlearning_rate = 20\nweight_decay = 0\nwarmup = 0"
    done = chessmarro(*recipe(chessmarro, "steps = 100", wild), dataset, "-o", "run")
    assert "goes back" in chessmarro.messages and done["val_log_loss"] < done["guessing_log_loss"] - 0.1
    settings = tomllib.loads((chessmarro.folder / "run/stage-2/config.toml").read_text())
    assert settings["optimizer"]["learning_rate"] == pytest.approx(
        20 / 3 ** chessmarro.messages.count("goes back")
    )


def test_a_stage_starts_from_a_named_network(chessmarro, dataset, run):
    stage = f'from = "{run}"\nsteps = 2\nlearning_rate = 0.0001\nvalidation_positions = 500'
    assert chessmarro(*recipe(chessmarro, stage, top=""), dataset, "-o", "tuned")["val_top1"] > 0.18
    assert provenance(chessmarro.folder / "tuned")["parent"] == "run"


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        (["steps = 5", "stepz = 5"], "stage 2: there is no key stepz; did you mean train.steps"),
        (["steps = 5", "channels = 32"], "stage 2: it goes on from an earlier network"),
        (['data = ["a", "b"]\nmix = [1]'], "a number above 0 for each source in data, which has 2"),
        (["data = 3"], "data must be a name in quotes"),
        (["steps = 5", 'data = "missing.pgn"'], "stage 2: missing.pgn"),
    ],
)
def test_a_mistake_is_found_before_the_first_step(chessmarro, dataset, stages, message):
    assert message in chessmarro.fails(*recipe(chessmarro, *stages), dataset, "-o", "run")
    assert not (chessmarro.folder / "run").exists()


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_forcing_a_recipe_keeps_the_old_run_until_the_end_and_the_users_files_for_good(chessmarro, dataset):
    run = chessmarro.folder / "run"
    chessmarro(*recipe(chessmarro, "steps = 2", "steps = 2", "steps = 2"), dataset, "-o", "run")
    mine = chessmarro.write("run/stage-3/mine.parquet", dataset.read_bytes())
    before = files_in(run)
    for key, network in ("from", run), ("from", run / "stage-3"), ("teacher", run / "model.safetensors"):
        command = recipe(chessmarro, f'steps = 2\n{key} = "{network}"', top="")
        assert "also an input" in chessmarro.fails(*command, dataset, "-o", "run", "--force")

    command = *recipe(chessmarro, "steps = 3", "steps = 1_000_000"), mine, "-o", "run"
    with chessmarro.start(*command, "--force") as process:
        while not (run / "replacement/stage-2/checkpoints/last.safetensors").exists():
            assert process.poll() is None
            time.sleep(0.002)
        process.kill()
    assert before.items() <= files_in(run).items()
    # The kill may come before the checkpoint's model is written.
    (run / "replacement/stage-2/model.safetensors").unlink(missing_ok=True)
    steps = chessmarro(*command, "--resume", "--steps", 1)["steps"]
    assert provenance(run)["steps"] == steps and provenance(run / "stage-1")["steps"] == 3
    assert list((run / "stage-3").iterdir()) == [mine] and not (run / "replacement").exists()
    for folder in run, run / "stage-1", run / "stage-2":
        (path,) = json.loads((folder / "sources.json").read_text())["paths"]
        assert (folder / path).resolve() == mine.resolve()
    assert "--config" in chessmarro.fails("train", dataset, "-o", "run", "--resume")

    chessmarro("train", dataset, "--config", "tiny", "--steps", 2, "-o", "run", "--force")
    assert not (run / "stage-1").exists()
    assert "single run" in chessmarro.fails(*command, "--resume")


def test_a_setting_that_a_stage_cannot_follow_is_refused(chessmarro, dataset):
    for second, message in (
        ("steps = 2\ntrain_on_all = true", "hold out the same"),
        ("steps = 0", "no length"),
    ):
        said = chessmarro.fails(*recipe(chessmarro, "steps = 2", second), dataset, "-o", "run")
        assert message in said and "stage 2" in said
    command = recipe(chessmarro, f'steps = 2\ndata = "{dataset}"')
    assert "--mix" in chessmarro.fails(*command, "--mix", "9,1", "-o", "run")
