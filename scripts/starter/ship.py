"""Writes the network that `train` left as the one that ships: in 16 bits, and with both stages as one run."""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

KEY = "chessmarro.model"


def header_of(model: Path) -> Any:
    with safe_open(model, "numpy") as file:
        return json.loads(file.metadata()[KEY])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=Path, help="the model that the last stage began with")
    parser.add_argument("last", type=Path, help="the model that it ended with")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    header = header_of(args.last)
    provenance = header["provenance"]
    for count in "steps", "positions":
        provenance[count] += header_of(args.first)["provenance"][count]
    # The filters only divide the games among the datasets.
    provenance.update(parent=None, filters=[])
    weights = {name: array.astype(np.float16) for name, array in load_file(args.last).items()}
    save_file(weights, args.output, {KEY: json.dumps(header)})


if __name__ == "__main__":
    main()
