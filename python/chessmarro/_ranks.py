"""Starts PyTorch's process group, which the compiled trainer then finds by its name."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from datetime import timedelta
from typing import NoReturn

from ._libtorch import NoTorch, find_library

#: The seconds after which a silent rank counts as lost. One that ends is missed at once.
TIMEOUT = "CHESSMARRO_RANK_TIMEOUT", "120"
#: Where the ranks of `--gpus` meet.
MEETING = "CHESSMARRO_MEETING"
#: A job that has it saves and ends when its input closes, as that does when a notebook's kernel is killed.
STOP_WITH_INPUT = "CHESSMARRO_STOP_WITH_INPUT"
#: How long a rank has to report a lost one by itself, before its watch ends it.
GRACE_SECONDS = 5


def _ask_for_batch_scheduling() -> None:
    """Keeps the threads that start from now on from interrupting a running one when they wake.

    With every core busy, Gloo's socket thread interrupts the thread that holds its lock, and then spins on
    that lock for milliseconds.
    """
    # Only speed is at stake, and a sandbox may forbid the change.
    with suppress(OSError):
        if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


class Watch:
    """Ends this process when another rank's has ended without a goodbye.

    A rank that waits for a GPU does not notice that, and NCCL would keep it waiting until its timeout. So a
    thread waits for a message over Gloo, whose connections close with their processes. Rank 0 watches the
    others, and they watch it.
    """

    def __init__(self) -> None:
        from torch import distributed

        self._group = distributed.new_group(backend="gloo", timeout=timedelta(days=365))
        self._rank = distributed.get_rank()
        for other in [0] if self._rank else range(1, distributed.get_world_size()):
            threading.Thread(target=self._wait_for, args=[other], daemon=True).start()

    def _wait_for(self, other: int) -> None:
        import torch

        try:
            torch.distributed.recv(torch.zeros(1), other, self._group)
        except RuntimeError:
            time.sleep(GRACE_SECONDS)
            print(
                f"error: rank {self._rank} lost rank {other}; --resume goes on from the last checkpoint",
                file=sys.stderr,
                flush=True,
            )
            os._exit(1)

    def say_goodbye(self) -> None:
        """Rank 0 still scores and writes when the others are done."""
        import torch

        if self._rank:
            with suppress(RuntimeError):
                torch.distributed.send(torch.zeros(1), 0, self._group)


class Ranks:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._others: list[subprocess.Popen[bytes]] = []
        self._scratch: str | None = None
        self._has_group = False
        self._watch: Watch | None = None

    def join(
        self, local_ranks: int | None, wants_gpus: bool | None
    ) -> tuple[str, int, int, int | None] | None:
        """The group's name, this rank, how many there are, and this one's GPU."""
        is_launched = "RANK" in os.environ and "WORLD_SIZE" in os.environ
        if not is_launched and (local_ranks or 1) == 1:
            return None
        try:
            find_library()
        except NoTorch as advice:
            raise ValueError(f"training in several processes needs libtorch, and {advice}") from None
        import torch
        from torch import distributed

        here = int(os.environ.get("LOCAL_WORLD_SIZE", "1")) if is_launched else local_ranks or 1
        if local_ranks not in (None, here):
            raise ValueError(f"torchrun started {here} ranks on this machine; leave --gpus out")
        gpus = torch.cuda.device_count()
        uses_gpus = gpus > 0 if wants_gpus is None else wants_gpus
        if uses_gpus and gpus < here:
            raise ValueError(
                f"{here} ranks need a GPU each, and this machine has {gpus}; start fewer, or add --device cpu"
            )
        seconds = os.environ.get(*TIMEOUT)
        if not seconds.isdecimal() or int(seconds) == 0:
            raise ValueError(f"{TIMEOUT[0]} must be a whole number of seconds")
        if not is_launched:
            self._launch(here)
        if "OMP_NUM_THREADS" not in os.environ and not any(
            word.startswith("--threads") for word in self._command
        ):
            torch.set_num_threads(max(1, torch.get_num_threads() // here))
        gpu = int(os.environ.get("LOCAL_RANK", "0")) if uses_gpus else None
        if gpu is not None:
            torch.cuda.set_device(gpu)
        else:
            # The native back end's threads, which would otherwise be all the cores for every rank.
            os.environ.setdefault("RAYON_NUM_THREADS", str(torch.get_num_threads()))
            _ask_for_batch_scheduling()
        rank, ranks = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
        self._has_group = True
        # Orders always go by Gloo, which notices a lost rank without waiting on a GPU.
        backend, timeout = "cpu:gloo,cuda:nccl" if uses_gpus else "gloo", timedelta(seconds=int(seconds))
        distributed.init_process_group(backend, os.environ.get(MEETING, "env://"), timeout, ranks, rank)
        self._watch = Watch() if uses_gpus else None
        assert distributed.group.WORLD
        return distributed.group.WORLD.group_name, rank, ranks, gpu

    def _launch(self, ranks: int) -> None:
        """Makes this process rank 0, so that its output and its Ctrl-C are the job's."""
        self._scratch = tempfile.mkdtemp()
        os.environ.update({MEETING: f"file://{self._scratch}/meeting", "RANK": "0", "LOCAL_RANK": "0"})
        os.environ.update(WORLD_SIZE=str(ranks), LOCAL_WORLD_SIZE=str(ranks))
        for variable in ["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"]:
            os.environ.setdefault(variable, "lo")
        for rank in map(str, range(1, ranks)):
            environment = os.environ | {"RANK": rank, "LOCAL_RANK": rank}
            # Rank 0 tells them when to stop.
            environment.pop(STOP_WITH_INPUT, None)
            self._others.append(subprocess.Popen(self._command, env=environment, stdin=subprocess.DEVNULL))

    def leave(self, status: int) -> NoReturn:
        if self._watch and status == 0:
            self._watch.say_goodbye()
        for process in self._others:
            process.kill()
            process.wait()
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
        if self._has_group:
            # Shutting a group down waits for ranks that may be gone.
            os._exit(status)
        sys.exit(status)
