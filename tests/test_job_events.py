"""How a job in a child process tells its parent of its progress and its end."""

import json
import signal
import time

import psutil
import pytest
from server import BACK_RANK, Server


def wait_for(find):
    deadline = time.monotonic() + 200
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def run_with_events(chessmarro, *arguments, status=0):
    file = chessmarro.folder / "events.jsonl"
    file.write_text("")
    chessmarro.environment["CHESSMARRO_EVENTS"] = str(file)
    chessmarro.run(*arguments, status=status)
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_the_last_event_says_how_a_command_ended(chessmarro):
    chessmarro.write("game.pgn", "1. e4 e5 2. Nf3 *")
    command = "prepare", "game.pgn", "-o", "game.parquet"
    assert run_with_events(chessmarro, *command)[-1] == {"event": "finished"}

    (failure,) = run_with_events(chessmarro, *command, status=1)
    assert failure["event"] == "failed"
    assert "already exists" in failure["message"] and "--" not in failure["message"]
    assert "--force" in chessmarro.messages


@pytest.mark.parametrize(
    "sent, cause", [(signal.SIGKILL, "ended before it was done"), (signal.SIGTERM, "stopped")]
)
def test_a_fine_tune_whose_process_is_killed_has_failed(chessmarro, sent, cause):
    with Server(chessmarro, "class") as server:
        scenario = server("POST", "scenarios", {"position": BACK_RANK})["id"]
        server("PUT", f"scenarios/{scenario}/answer", {"move": "Ra8#"})
        training = {"name": "tuned", "steps": 100_000}
        server.teacher("POST", "training", training, status=202)

        def ended():
            status = server("GET", "training")
            return status["state"] != "running" and status

        # Once the run has a folder, the process is handling signals itself.
        wait_for(lambda: (chessmarro.folder / "class/runs/tuned").exists() or ended())
        assert not ended()
        (child,) = psutil.Process(server.process.pid).children()
        child.send_signal(sent)

        status = wait_for(ended)
        assert status["state"] == "failed" and cause in status["error"]
        assert "--" not in status["error"] and str(chessmarro.folder) not in status["error"]

        server.teacher("POST", "training", training, status=202)
        server.teacher("DELETE", "training")
        assert server("GET", "training")["state"] == "stopped"
        assert not psutil.Process(server.process.pid).children()


def test_a_fine_tune_ends_with_a_killed_server(chessmarro):
    server = Server(chessmarro, "class")
    scenario = server("POST", "scenarios", {"position": BACK_RANK})["id"]
    server("PUT", f"scenarios/{scenario}/answer", {"move": "Ra8#"})
    server.teacher("POST", "training", {"name": "tuned", "steps": 100_000}, status=202)
    wait_for((chessmarro.folder / "class/runs/tuned").exists)
    (child,) = psutil.Process(server.process.pid).children()
    server.process.kill()
    server.process.communicate()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended)
