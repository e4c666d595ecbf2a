"""Gives a command's function a keyword for each of its flags, from the command's own description of them."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from . import _native

Function = TypeVar("Function", bound=Callable[..., object])

#: By what the command calls a flag's value. Any other is text or a path.
TYPES = dict.fromkeys(["N", "STEPS", "SECONDS", "SHARE", "WEIGHTS", "T", "P"], "float") | {
    "N|best": "int | str",
    "KEY=VALUE": "dict[str, object] | str",
    "ROLE=HEADER": "dict[str, object] | str",
}
#: A function always reads the command's JSON, and `try` is a word of Python's.
NOT_KEYWORDS = {"json", "try"}


def with_flags(function: Function) -> Function:
    """Replaces the `**flags` in the signature of a function that has a command's name, and lists them in its help."""
    signature = inspect.signature(function)
    parameters = {name: known for name, known in signature.parameters.items() if name != "flags"}
    lines = [inspect.cleandoc(function.__doc__ or ""), "", "Args:"]
    for flag, explanation, value_name, is_repeated in _native.flags(function.__name__):
        name = flag.replace("-", "_")
        if name in NOT_KEYWORDS:
            continue
        kind = (
            "bool"
            if value_name is None
            else TYPES.get(value_name, "Name") + " | list" * is_repeated + " | None"
        )
        default = False if value_name is None else None
        keyword = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        parameters.setdefault(name, keyword)
        lines.append(
            textwrap.fill(f"{name}: {explanation}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        )
    vars(function)["__signature__"] = signature.replace(parameters=[*parameters.values()])
    function.__doc__ = "\n".join(lines)
    return function
