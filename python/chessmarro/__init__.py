"""Train, test, export and play neural chess networks.

>>> import chessmarro
>>> chessmarro.encode("startpos").shape
(77, 8, 8)
>>> chessmarro.load("starter").predict("6k1/5ppp/8/8/8/8/8/R3K3 w Q - 0 1").move
'a1a8'
"""

from ._batches import Batch, Batches, BatchInContext
from ._gpu import set_up_gpu
from ._jobs import (
    compare,
    eval,
    export,
    finetune,
    prepare,
    profile,
    publish,
    review,
    run,
    sample,
    sweep,
    tournament,
    train,
)
from ._model import Model, Prediction, load
from ._native import VERSION as __version__
from ._native import Error
from ._pictures import Board, Report, Result
from ._positions import encode, move_at, move_index

__all__ = [
    "Batch",
    "BatchInContext",
    "Batches",
    "Board",
    "Error",
    "Model",
    "Prediction",
    "Report",
    "Result",
    "__version__",
    "compare",
    "encode",
    "eval",
    "export",
    "finetune",
    "load",
    "move_at",
    "move_index",
    "prepare",
    "profile",
    "publish",
    "review",
    "run",
    "sample",
    "set_up_gpu",
    "sweep",
    "tournament",
    "train",
]
