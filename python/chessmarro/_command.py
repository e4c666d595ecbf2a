"""The `chessmarro` command."""

import signal
import sys

from . import _native
from ._libtorch import find_library
from ._ranks import Ranks

PROGRAM = sys.executable, ["-m", "chessmarro"]


def main() -> None:
    # The program handles Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ranks = Ranks([PROGRAM[0], *PROGRAM[1], *sys.argv[1:]])
    ranks.leave(_native.main(sys.argv, PROGRAM, ranks.join, find_library))
