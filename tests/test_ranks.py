"""Training in several processes, over Gloo on this machine's loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from conftest import TEST_GAMES, settings

from bench.program import ROOT

SAMPLE = ROOT / "sample/games.pgn.zst"
PYTHON = sys.executable, "-m", "chessmarro"
QUICK = "--config", "tiny", "--device", "cpu", *settings("precision=fp32", "validation_positions=300")
ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def torchrun(ranks):
    meeting = "--master-addr", "127.0.0.1", "--master-port", free_port()
    return (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        ranks,
        *meeting,
        "-m",
        "chessmarro",
    )


def start(folder, *words, **variables):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*map(str, words), "--json"], cwd=folder, env=ENVIRONMENT | variables, **pipes)


def finish(process, status=0):
    try:
        output, messages = process.communicate(timeout=200)
    finally:
        process.kill()
    assert process.returncode == status, messages
    return messages if status else json.loads(output or "null")


def machines(tmp_path, *commands, **variables):
    """A rank for each command, each in a folder of its own. Only the last gets `variables`."""
    shared = {"WORLD_SIZE": str(len(commands)), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    for rank, words in enumerate(commands):
        (folder := tmp_path / f"machine-{rank}").mkdir(exist_ok=True)
        of_rank = shared | {"RANK": str(rank), "CHESSMARRO_RANK_TIMEOUT": "12"}
        yield start(folder, *PYTHON, *words, **of_rank | (variables if rank == len(commands) - 1 else {}))


def weights(run):
    content = (run / "model.safetensors").read_bytes()
    return np.frombuffer(content[8 + int.from_bytes(content[:8], "little") :], np.float32)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)


@pytest.mark.parametrize("backend", ["native", "libtorch"])
def test_two_ranks_under_torchrun_agree_and_match_one_process(chessmarro, dataset, backend):
    # An odd batch of two datasets, of which one has no values, so that the ranks' parts weigh differently.
    chessmarro.write("moves.pgn", "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 *")
    options = (
        *QUICK,
        "--mix",
        "9,1",
        "--steps",
        12,
        *settings("frozen_norms=true", "mirror=true", "batch_size=63"),
    )
    command = "train", dataset, "moves.pgn", "--backend", backend, *options
    two = finish(start(chessmarro.folder, *torchrun(2), *command, "-o", "two"))
    one = chessmarro(*command, "-o", "one")
    chessmarro(*command, "-o", "half", "--set", "batch_size=32")
    assert (two["ranks"], two["rank_drift"], two["positions"]) == (2, 0, one["positions"])
    apart = {
        name: np.abs(weights(chessmarro.folder / name) - weights(chessmarro.folder / "one"))
        for name in ["two", "half"]
    }
    # Where a gradient is next to nothing, Adam turns its rounding into a step. One process drifts as far from
    # itself, 1e-5 on average and 3e-3 in a few weights, when only its number of threads changes.
    assert apart["two"].mean() < 5e-5 and np.quantile(apart["two"], 0.99) < 1e-3
    assert apart["half"].mean() > 1e-3
    assert two["val_log_loss"] == pytest.approx(one["val_log_loss"], abs=5e-4)


def test_a_killed_rank_ends_the_job_and_it_resumes_on_any_number(chessmarro, dataset):
    command = "train", dataset, "-o", "run", *QUICK, "--set", "checkpoint_seconds=0.5"
    job = start(chessmarro.folder, *torchrun(2), *command, "--steps", 100_000)
    wait_for(chessmarro.folder / "run/checkpoints/last.safetensors", job)
    (second,) = [child for child in psutil.Process(job.pid).children() if child.environ().get("RANK") == "1"]
    second.kill()
    messages = finish(job, 1)
    assert "error: rank 0 lost another rank" in messages and "--resume" in messages

    job = start(chessmarro.folder, *PYTHON, *command, "--resume", "--gpus", 3)
    resumed = next(line for line in job.stderr if "resuming from step" in line)
    job.send_signal(signal.SIGINT)
    assert "stopped early and saved" in finish(job, 1)
    first = int(resumed.split()[-1].replace(",", ""))
    assert first > 0 and chessmarro(*command, "--resume", "--steps", first + 300)["steps"] == first + 300


def test_ranks_that_read_their_own_shards_resume_as_one_process_does(chessmarro):
    # Shards are for datasets of over a million positions.
    chessmarro(
        "prepare",
        *[chessmarro.write(f"{n}.pgn.zst", SAMPLE.read_bytes()) for n in range(9)],
        "-o",
        "large.parquet",
    )
    command = "train", "large.parquet", *QUICK, *settings("frozen_norms=true", "batch_size=64")
    begun = finish(start(chessmarro.folder, *PYTHON, *command, "--gpus", 2, "--steps", 5, "-o", "two"))
    assert (begun["backend"], begun["rank_drift"]) == ("native", 0)
    shutil.copytree(chessmarro.folder / "two", chessmarro.folder / "one")
    assert b'\\"shards\\":2' in (chessmarro.folder / "one/checkpoints/last.safetensors").read_bytes()
    more = *command, "--resume", "--steps", 15
    finish(start(chessmarro.folder, *PYTHON, *more, "--gpus", 2, "-o", "two"))
    chessmarro(*more, "-o", "one")
    # Other batches would leave them over 1e-3 apart.
    assert np.abs(weights(chessmarro.folder / "two") - weights(chessmarro.folder / "one")).mean() < 1e-4


def test_machines_share_no_folder_and_unequal_ones_are_brought_together(tmp_path, dataset):
    command = "train", dataset, "-o", "run", *QUICK, "--steps", 20, "--backend", "libtorch"
    # The second rounds as an older processor would, and its own settings do not count.
    ranks = machines(tmp_path, command, (*command, "--seed", 7), ATEN_CPU_CAPABILITY="default")
    leader, other = map(finish, list(ranks))
    assert 0 < leader["rank_drift"] < 1e-3 and other is None and not any((tmp_path / "machine-1").iterdir())


def test_other_data_is_refused(tmp_path, dataset):
    ranks = machines(tmp_path, *[("train", data, "-o", "run", *QUICK) for data in [dataset, TEST_GAMES]])
    leader, other = (finish(rank, 1) for rank in list(ranks))
    assert "rank 1's data is not rank 0's" in other and "lost another rank" in leader


@pytest.mark.slow
def test_a_silent_rank_is_given_up_on(tmp_path, dataset):
    leader, other = machines(tmp_path, *[("train", dataset, "-o", "run", *QUICK, "--steps", 100_000)] * 2)
    try:
        next(line for line in leader.stderr if line.startswith("network:"))
        other.send_signal(signal.SIGSTOP)
        assert "lost another rank" in finish(leader, 1)
    finally:
        other.kill()


@pytest.mark.slow
def test_a_leader_that_scores_for_long_is_not_given_up_on(tmp_path, dataset):
    slow = "--config", "large", "--device", "cpu", *settings("batch_size=32", "validation_positions=1500")
    leader, _ = map(
        finish, list(machines(tmp_path, *[("train", dataset, "-o", "run", *slow, "--steps", 1)] * 2))
    )
    assert leader["val_positions"] > 1000


def test_fine_tuning_takes_ranks_and_the_bare_program_says_what_it_needs(chessmarro, run):
    command = (
        "finetune",
        run,
        TEST_GAMES,
        "-o",
        "tuned",
        "--steps",
        5,
        "--set",
        "validation_positions=200",
        "--gpus",
        2,
    )
    tuned = finish(start(chessmarro.folder, *PYTHON, *command, "--replay", TEST_GAMES, "--device", "cpu"))
    assert (tuned["ranks"], tuned["rank_drift"]) == (2, 0) and tuned["after"] != tuned["before"]
    assert "python -m chessmarro" in chessmarro.fails(*command)
    assert "need a GPU each" in finish(
        start(chessmarro.folder, *PYTHON, *command, CUDA_VISIBLE_DEVICES=""), 1
    )


WATCHED = """import os, sys, time, torch.distributed, chessmarro._ranks as ranks
torch.distributed.init_process_group("gloo")
ranks.GRACE_SECONDS = 0.5
watch = ranks.Watch()
torch.distributed.barrier()
if sys.argv[1] == "waits":
    time.sleep(4)
elif sys.argv[1] == "leaves":
    watch.say_goodbye()
os._exit(0)"""


@pytest.mark.parametrize(
    "roles, status", [(["waits", "dies"], 1), (["dies", "waits"], 1), (["waits", "leaves"], 0)]
)
def test_a_rank_that_waits_for_its_gpu_ends_when_another_is_lost(tmp_path, roles, status):
    shared = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    ranks = {
        role: start(tmp_path, sys.executable, "-c", WATCHED, role, RANK=str(rank), **shared)
        for rank, role in enumerate(roles)
    }
    messages = finish(ranks.pop("waits"), status)
    assert not status or "lost rank" in messages
    finish(*ranks.values())
