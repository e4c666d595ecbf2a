"""Writes the network that `train` left as the one that ships: in 16 bits, and with its re-ranker apart."""

import argparse
import json
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

KEY = "chessmarro.model"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    with safe_open(args.model, "numpy") as file:
        header = json.loads(file.metadata()[KEY])
    # The filters only divide the games among the datasets.
    header["provenance"]["filters"] = []
    del header["checksum"]
    weights = {name: array.astype(np.float16) for name, array in load_file(args.model).items()}
    # A run of a few steps has none.
    if "lookahead" in weights:
        weights.pop("lookahead").tofile(args.folder / "starter.lookahead")
    save_file(weights, args.folder / "starter.safetensors", {KEY: json.dumps(header)})


if __name__ == "__main__":
    main()
