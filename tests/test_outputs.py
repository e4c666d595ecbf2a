"""No command destroys what it was given, or what it had made."""

import os
import random
import shutil
import signal
import time

import pandas as pd
import pytest
from conftest import START, TEST_GAMES

GAME = '[White "owl"]\n[Black "fox"]\n\n1. e4 e5 2. Qh5 Nc6 3. Bc4 Nf6 4. Qxf7# 1-0\n'
TINY = "--config", "tiny", "--steps", 2
# Each writing command: its inputs, the flag for its output, and an ending that the output may have.
COMMANDS = {
    "prepare": (["prepare", "games"], "-o", ".csv"),
    "prepare a dataset": (["prepare", "data.parquet"], "-o", ".parquet"),
    "inspect": (["inspect", "data.parquet"], "--html", ".html"),
    "label": (["label", "data.parquet", "--nodes", 10], "-o", ".parquet"),
    "train": (["train", "data.parquet", *TINY, "--teacher", "parent"], "-o", ""),
    "finetune": (["finetune", "parent", "data.parquet", "--steps", 2, "--set", "replay=0"], "-o", ""),
    "eval": (["eval", "parent", "--on", "data.parquet"], "--csv", ".csv"),
    "eval as a page": (["eval", "parent", "--on", "games"], "--html", ".html"),
    "predict": (["predict", "parent", "data.parquet"], "-o", ".csv"),
    "export": (["export", "parent"], "-o", ".onnx"),
    "selfplay": (["selfplay", "parent", "--games", 1, "--nodes", 2, "--max-plies", 4], "-o", ".parquet"),
    "tournament": (["tournament", "parent", "level:1", "--games", 2, "--nodes", 1], "-o", ""),
    "review": (["review", "games/one.pgn", "--model", "parent", "--nodes", 2], "-o", ".pgn"),
    "profile": (["profile", "games/one.pgn", "--rating-only"], "-o", ".json"),
    "publish": (["publish", "parent"], "--to", ""),
    "publish a site": (["publish", "parent"], "--site", ""),
}
# A file that a command writes in its output folder.
WRITTEN = {"tournament": "games.pgn", "publish a site": "index.html"}


@pytest.fixture(scope="module")
def inputs(build_once):
    def build(program):
        program.write("games/one.pgn", GAME)
        program("prepare", "games", "-o", "data.parquet")
        program("train", "data.parquet", "-o", "parent", *TINY)

    return build_once("inputs", build)


@pytest.fixture
def chessmarro(chessmarro, inputs):
    shutil.copytree(inputs, chessmarro.folder, dirs_exist_ok=True)
    return chessmarro


def contents(*paths):
    files = [file for path in paths for file in [path, *path.rglob("*")] if file.is_file()]
    return {file: file.read_bytes() for file in files}


def outputs_at(path, name, ending):
    """Makes the outputs that are equal to an input, inside it, around it, and linked to it."""
    file = (
        path
        if path.is_file()
        else next(file for file in sorted(path.iterdir()) if file.suffix in [".pgn", ".safetensors"])
    )
    yield from [path, file, path / f"inside{ending}"]
    for number, (link, target) in enumerate([(os.symlink, file), (os.link, file), (os.symlink, file.parent)]):
        output = path.parent / f".{path.name}-{number}{ending}"
        link(target, output)
        yield output / file.name if target.is_dir() and ending else output
    if not ending:
        output = path.parent / f".{path.name}-around"
        output.mkdir()
        (output / WRITTEN.get(name, "model.safetensors")).symlink_to(file)
        yield output


@pytest.mark.parametrize("name", COMMANDS)
def test_no_output_costs_an_input_a_byte(chessmarro, name):
    command, flag, ending = COMMANDS[name]
    chessmarro(*command, flag, f"elsewhere{ending}")
    named = [path for word in command if (path := chessmarro.folder / str(word)).exists()]
    before, refusals = contents(*named), 0
    for path in named:
        for output in outputs_at(path, name, ending):
            with chessmarro.start(*command, flag, output, "--force") as process:
                messages = process.communicate(timeout=120)[1]
            assert process.returncode in [0, 1] and "panicked" not in messages, messages
            assert {file: file.read_bytes() for file in before} == before, output
            refusals += "also an input" in messages
    assert refusals >= len(named)


def test_a_folder_is_never_read_with_its_own_output(chessmarro):
    command = "prepare", "games", "-o", "games/all.parquet", "--force"
    assert chessmarro(*command)["positions"] == 7
    assert "also an input" in chessmarro.fails(*command)


def test_a_link_stays_and_its_target_gets_the_result(chessmarro):
    target = chessmarro.write("target.csv", "old")
    (chessmarro.folder / "link.csv").symlink_to("target.csv")
    chessmarro("prepare", "games", "-o", "link.csv", "--force")
    assert (chessmarro.folder / "link.csv").is_symlink() and len(pd.read_csv(target)) == 7


def test_a_run_with_no_checkpoint_is_not_started_again(chessmarro):
    run = chessmarro.folder / "parent"
    shutil.rmtree(run / "checkpoints")
    before = contents(run)
    assert "no checkpoint" in chessmarro.fails("train", "data.parquet", "-o", run, "--resume")
    assert contents(run) == before


def test_a_run_does_not_resume_on_other_data_of_the_same_size(chessmarro):
    chessmarro.write("other.pgn", GAME.replace("Nc6", "Na6"))
    assert "the data" in chessmarro.fails("train", "other.pgn", "-o", "parent", "--resume", "--steps", 4)
    assert chessmarro("train", "games", "-o", "parent", "--resume", "--steps", 4)["steps"] == 4


def test_an_old_run_stays_until_its_replacement_is_whole(chessmarro):
    run = chessmarro.folder / "parent"
    before = contents(run)
    with chessmarro.start(
        "train", "games", "-o", run, "--force", "--config", "tiny", "--time", "1h"
    ) as process:
        while not (run / "replacement/config.toml").exists():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert before.items() <= contents(run).items()
    assert chessmarro("train", "games", "-o", run, "--resume", "--steps", 3)["steps"] == 3
    assert not (run / "replacement").exists() and (run / "checkpoints/step-3.safetensors").exists()


@pytest.mark.parametrize("rate", [1e9, 1000])
def test_a_ruined_run_fails_and_promises_nothing(chessmarro, rate):
    command = "train", TEST_GAMES, "--limit", 5_000, "--config", "tiny", "--steps", 30, "-o", "ruined"
    message = chessmarro.fails(*command, "--set", f"learning_rate={rate}")
    assert "lower optimizer.learning_rate" in message and "good model" not in message


def test_a_flipped_bit_never_changes_a_dataset_unnoticed(chessmarro):
    chessmarro.prepare(TEST_GAMES, "--limit", 3_000)
    whole = (chessmarro.folder / "out.parquet").read_bytes()
    footer = int.from_bytes(whole[-8:-4], "little") + 8
    rng, noticed = random.Random(0), 0
    for _ in range(25):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole) - footer)] ^= 1 << rng.randrange(8)
        chessmarro.write("damaged.parquet", damaged)
        noticed += "damaged" in chessmarro.fails("inspect", "damaged.parquet").replace("damaged.parquet", "")
    assert noticed == 25


def test_two_outputs_appear_together(chessmarro):
    command = "review", "games", "--model", "classic", "--nodes", 50, "-o", "first.pgn", "-o"
    chessmarro.fails(*command, "data.parquet/second.html")
    chessmarro(*command, "second.html")
    assert "named twice" in chessmarro.fails(*command, "./first.pgn", "--force")


def test_ctrl_c_ends_work_that_has_nothing_to_save(chessmarro):
    with chessmarro.start(
        "export", "starter", "-o", "int8.onnx", "--precision", "int8", "--calibrate", TEST_GAMES
    ) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 1 and "int8.onnx" not in chessmarro.files()


def test_a_path_that_is_not_utf8_still_gives_json(chessmarro):
    name = os.fsdecode(b"caf\xe9")
    chessmarro.write(f"{name}.csv", f"fen,move\n{START},e4\n{START},e5\n")
    for command in [
        ["prepare", f"{name}.csv", "-o", f"{name}.parquet"],
        ["inspect", f"{name}.parquet", "--html", f"{name}.html"],
        ["train", f"{name}.parquet", "-o", name, *TINY],
        ["eval", name, "--on", f"{name}.parquet"],
        ["export", name, "-o", f"{name}.onnx"],
        ["publish", name, "--to", f"{name}-published"],
        ["tournament", name, "level:1", "--games", 2, "--nodes", 1, "-o", f"{name}-match"],
    ]:
        assert chessmarro(*command, errors="replace")


def test_filters_reach_the_model_card(chessmarro):
    chessmarro.prepare(TEST_GAMES, "--min-ply", 10, "--max-ply", 60, "--limit", 500)
    assert "know the openings" in chessmarro.messages
    chessmarro("train", "out.parquet", "-o", "late", *TINY)
    chessmarro("publish", "late", "--to", "published")
    card = (chessmarro.folder / "published/README.md").read_text()
    assert "from ply 10" in card and "ply 60" in card
