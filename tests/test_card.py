"""A model card's figures can be had again from its folder, and it credits all that the network learned from."""

import re
import subprocess
import sys

import lc0
import pytest
from conftest import START, settings
from huggingface_hub import ModelCard
from own_networks import linear_network

BRIEFLY = "--steps", 2, *settings("batch_size=16", "validation_positions=16")


def table_of(text):
    rows = [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| `")]
    return {
        (file, suite): [float(number) for number in re.findall(r"[\d.]+", " ".join(cells))]
        for file, suite, *cells in rows
    }


@pytest.mark.parametrize("kind", ["starter", "maia", "lc0", "run", "own"])
def test_the_folders_script_gives_every_figure_of_the_card(chessmarro, run, find, kind):
    model = {
        "starter": lambda: "starter",
        "maia": lambda: find("networks/maia-1500.pb.gz"),
        "lc0": lambda: chessmarro.write("lc0", lc0.random_file(True, False, True)),
        "run": lambda: run,
        "own": lambda: chessmarro.write("own.onnx", linear_network(policy="Softmax", value="Sigmoid")),
    }[kind]()
    chessmarro("publish", model, "--to", "out")
    script = subprocess.run(
        [sys.executable, "-B", "out/score.py"],
        cwd=chessmarro.folder,
        capture_output=True,
        text=True,
        check=True,
    )
    card = ModelCard.load(chessmarro.folder / "out/README.md")
    printed, again = table_of(card.text), table_of(script.stdout)
    assert list(printed) == list(again) and len(printed) == (5 if kind in ["run", "own"] else 10)
    for row, figures in printed.items():
        # The last digit may be rounded the other way.
        assert again[row] == pytest.approx(figures, rel=0.002, abs=0.0011), row
    in_front_matter = 100 * card.data.eval_results[0].metric_value
    assert in_front_matter == pytest.approx(again[" `model.onnx` ", " pre-mate "][1], abs=0.06)


def test_teachers_and_parents_and_their_licences_go_with_a_model(chessmarro, dataset):
    chessmarro.write("maia-1300.pb.gz", lc0.random_file(True, False, True))
    chessmarro(
        "train", dataset, "-o", "zuleika", "--config", "tiny", "--teacher", "maia-1300.pb.gz", *BRIEFLY
    )
    assert "value is untrained" in chessmarro.messages
    card = chessmarro("publish", "zuleika", "--to", "out", "--dry-run")["card"]
    assert re.search(r"Taught by: .*Maia 1300.*gpl-3.0", card) and "from scratch" not in card
    for export in ["zuleika.onnx", "zuleika.pth", "zuleika.safetensors"]:
        chessmarro("export", "zuleika", "-o", export)
        assert dataset.name.encode() not in (chessmarro.folder / export).read_bytes()
        chessmarro("finetune", export, dataset, "-o", "child", "--force", *BRIEFLY, *settings("replay=0"))
        assert "Maia 1300" in chessmarro.fails("publish", "child", "--to", "out", "--license", "mit")
    chessmarro("export", "child", "-o", "child.safetensors")
    assert b"zuleika" not in (chessmarro.folder / "child.safetensors").read_bytes()
    card = chessmarro("publish", "child.safetensors", "--to", "out", "--dry-run")["card"]
    assert 'license: "gpl-3.0"' in card and "a private model" in card and "Maia 1300" in card


def test_a_copy_of_starter_is_still_starter(chessmarro, dataset):
    chessmarro("export", "starter-1", "-o", "mine.safetensors", "--precision", "fp16")
    chessmarro("finetune", "mine.safetensors", dataset, "-o", "child", *BRIEFLY, *settings("replay=0"))
    for model in ["mine.safetensors", "child"]:
        assert "gpl-3.0" in chessmarro.fails("publish", model, "--to", "out", "--license", "mit")


@pytest.mark.parametrize("backend", ["native", "libtorch"])
def test_a_teacher_labels_bare_positions(chessmarro, backend):
    chessmarro.write("bare.fen", f"{START}\n")
    options = (
        "--config",
        "tiny",
        "--steps",
        120,
        "--backend",
        backend,
        *settings("batch_size=4", "precision=fp32"),
    )
    chessmarro("train", "bare.fen", "-o", "pupil", "--teacher", "starter-1", *options)
    pupil, teacher = (chessmarro("predict", model, START) for model in ["pupil", "starter-1"])
    assert pupil["policy"] == pytest.approx(teacher["policy"], abs=0.03)
    assert pupil["value"] == pytest.approx(teacher["value"], abs=0.05)


@pytest.mark.parametrize("value", [None, "Constant"])
def test_a_teacher_with_no_value_leaves_the_datas_values_alone(chessmarro, value):
    chessmarro.write("teacher.onnx", linear_network(value=value))
    chessmarro.write("in.csv", f"fen,move,cp\n{START},e4,600\n")
    chessmarro(
        "train",
        "in.csv",
        "-o",
        "pupil",
        "--teacher",
        "teacher.onnx",
        "--config",
        "tiny",
        "--steps",
        120,
        *settings("batch_size=4", "learning_rate=0.001"),
    )
    assert chessmarro("predict", "pupil", START)["value"] == pytest.approx(0.8, abs=0.08)
