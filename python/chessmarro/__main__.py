"""`python -m chessmarro`, and `torchrun -m chessmarro`."""

from ._command import main

main()
