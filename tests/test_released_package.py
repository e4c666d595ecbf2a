"""The names and signatures that the Python package had in its first release."""

import dataclasses
import inspect
import re
from operator import attrgetter

import pytest

import chessmarro as package

# Without annotations, which a caller's code does not depend on.
SIGNATURES = {
    "Batch": "(planes, move, value)",
    "Batches": "(dataset, batch_size=256, *, split='train', seed=0)",
    "Batches.__iter__": "(self)",
    "Batches.__len__": "(self)",
    "Batches.set_epoch": "(self, epoch)",
    "Board": "(position='startpos', arrows=())",
    "Board._repr_svg_": "(self)",
    "Model": "(name='starter')",
    "Model.predict": "(self, position, *, elo=None)",
    "Model.predict_all": "(self, positions, *, elo=None)",
    "Prediction": "(fen, policy, value)",
    "Prediction._repr_svg_": "(self)",
    "Report": "(path, height=640)",
    "Report._repr_html_": "(self)",
    "Result._repr_html_": "(self)",
    "encode": "(positions)",
    "eval": "(*models, on, html=None, **flags)",
    "export": "(model, *, output, **flags)",
    "finetune": "(model, *data, output, **flags)",
    "load": "(name='starter')",
    "move_at": "(position, index)",
    "move_index": "(position, move)",
    "prepare": "(*inputs, output, **flags)",
    "publish": "(model, **flags)",
    "review": "(*games, output=(), **flags)",
    "run": "(command, /, *arguments, **flags)",
    "sample": "(path='sample.pgn.zst')",
    "tournament": "(*players, output, **flags)",
    "train": "(*data, output, **flags)",
}


def test_every_name_is_still_exported():
    names = {name.split(".")[0] for name in SIGNATURES} | {"Error", "__version__"}
    assert not names - set(package.__all__)
    assert issubclass(package.Error, Exception) and isinstance(package.__version__, str)
    assert issubclass(package.Result, dict) and issubclass(package.Batch, tuple)
    assert dataclasses.is_dataclass(package.Prediction)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature_is_as_released(name):
    parameters = inspect.signature(attrgetter(name)(package)).parameters.values()
    # A new keyword with a default breaks no call.
    released = [
        parameter.replace(annotation=parameter.empty)
        for parameter in parameters
        if parameter.kind != parameter.KEYWORD_ONLY
        or parameter.default is parameter.empty
        or re.search(rf"\b{parameter.name}=", SIGNATURES[name])
    ]
    bare = inspect.Signature(released)
    # Each flag now has a keyword of its own.
    assert SIGNATURES[name] in (str(bare), str(bare).removesuffix(")") + ", **flags)")


def test_every_attribute_is_still_there(dataset, run):
    model = package.load()
    for value, names in [
        (model, ["architecture", "parameters", "is_rating_aware"]),
        (model.predict("startpos"), ["fen", "policy", "value", "move"]),
        (package.Batches(dataset), ["batch_size", "seed", "epoch", "positions"]),
        (package.Board(), ["svg"]),
        (package.Report(run), ["html", "height"]),
        (package.Result(), ["report"]),
    ]:
        assert [name for name in names if not hasattr(value, name)] == []
