"""Benchmarks of training."""

import pyarrow.parquet as pq

from . import step as eager
from .data import Setting
from .peers import original
from .program import CHESSMARRO, compare


def step(setting: Setting) -> None:
    eager.measure(CHESSMARRO, setting.dataset, "tiny", "cpu", 6)
    ours = eager.measure(CHESSMARRO, setting.dataset, "small", "cpu", 6)
    rows = pq.ParquetFile(setting.dataset).read_row_group(0).to_pandas().head(5_000)
    compare(
        "training, small",
        ours,
        "the original recipe, with its larger network,",
        original.step_speed(rows, 15),
    )
