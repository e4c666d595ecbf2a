"""Trains someone's own module into a run folder like any other."""

from __future__ import annotations

import contextlib
import hashlib
import json
import tempfile
from pathlib import Path
from time import monotonic
from typing import Any

import torch
from torch import Tensor, nn

from .. import _native
from .._batches import BatchInContext
from .._jobs import Name, prepare
from .._pictures import Report, Result
from .._progress import Progress
from ._inputs import as_tensors, further_inputs, policy_and_value
from ._loss import loss
from ._module import Network
from ._save import export

CHECKPOINT_SECONDS = 30
PROGRESS_SECONDS = 0.3
#: Those of `configs/defaults.toml`.
CLIP_NORM = 4.0
#: The weight of the last step in the training loss that is shown.
SMOOTHING = 0.1


def train(
    module: nn.Module,
    data: Name,
    *,
    output: Name,
    steps: int | None = None,
    epochs: float | None = None,
    time: str | None = None,
    batch_size: int = 256,
    learning_rate: float = 0.003,
    weight_decay: float = 0.05,
    seed: int = 0,
    val: Name | None = None,
    val_every: int | None = None,
    device: str | None = None,
    force: bool = False,
    resume: bool = False,
) -> Result:
    """Trains your own module with AdamW, and leaves it with the weights that scored best.

    The run has the held-out games, schedule and report of `chessmarro.train`, and the keywords mean what
    they do there. Its folder is a MODEL, and `compare` takes it. `save` says what the module takes and returns.
    `seed` decides the order of the data; call `torch.manual_seed` before you make the module.
    """
    if isinstance(module, Network):
        raise _native.Error("this is one of our networks, which chessmarro.finetune trains much faster")
    settings = {"steps": steps, "epochs": epochs, "validation_steps": val_every, "batch_size": batch_size}
    settings |= {"learning_rate": learning_rate, "weight_decay": weight_decay, "seed": seed}
    with tempfile.TemporaryDirectory() as scratch:
        onnx = Path(scratch, "module.onnx")
        # A module that cannot be saved is refused before the work, and not after it.
        export(module, onnx)
        asked: dict[str, object] = {
            "dataset": _dataset(data, Path(scratch, "data.parquet")),
            "source": data,
            "val": val and _dataset(val, Path(scratch, "val.parquet")),
            "output": output,
            "settings": [f"{key}={value}" for key, value in settings.items() if value is not None],
            "time": time,
            "force": force,
            "resume": resume,
            "module": _description(module),
            "inputs": further_inputs(module),
        }
        with contextlib.closing(_native.ModuleRun(asked)) as run, contextlib.closing(Progress()) as progress:
            loop = _Loop(
                run, module, weight_decay, device or ("cuda" if torch.cuda.is_available() else "cpu")
            )
            interruption = None
            try:
                loop.take_steps(progress)
            except KeyboardInterrupt as error:
                interruption = error
            loop.checkpoint()
            module.load_state_dict(loop.best or module.state_dict())
            export(module.eval(), onnx)
            result = Result(json.loads(run.finish(onnx.read_bytes())))
    if interruption:
        raise interruption
    result.report = Report(output)
    return result


def _dataset(data: Name, spare: Path) -> Name:
    if _native.is_dataset(data):
        return data
    prepare(data, output=spare)
    return spare


def _description(module: nn.Module) -> str:
    parameters = sum(parameter.numel() for parameter in module.parameters())
    layers = hashlib.sha256(repr(module).encode()).hexdigest()[:6]
    return f"{type(module).__name__} {layers}, {parameters:,} parameters"


class _Loop:
    def __init__(self, run: _native.ModuleRun, module: nn.Module, weight_decay: float, device: str) -> None:
        self.run, self.module, self.device = run, module.to(device), device
        self.optimizer = torch.optim.AdamW(module.parameters(), weight_decay=weight_decay)
        self.best: dict[str, Tensor] = {}
        if run.resumed:
            self._restore({name: torch.from_numpy(array) for name, array in run.resumed.items()})

    def _outputs(self, planes: Any, inputs: dict[str, Any]) -> tuple[Tensor, Tensor | None]:
        planes = torch.from_numpy(planes).to(self.device).float()
        return policy_and_value(self.module(planes, **as_tensors(inputs, self.device)), len(planes))

    @torch.no_grad()
    def _answer(self, planes: Any, inputs: dict[str, Any]) -> tuple[Any, list[float]]:
        self.module.eval()
        policy, value = self._outputs(planes, inputs)
        values = [0.0] * len(planes) if value is None else value.flatten().tolist()
        return policy.float().flatten().cpu().numpy(), values

    def take_steps(self, progress: Progress) -> None:
        batches = map(BatchInContext._make, self.run.batches())
        saved = shown = monotonic()
        mean = None
        while step := self.run.next_step():
            spent, self.optimizer.param_groups[0]["lr"] = step
            batch = next(batches)
            self.module.train()
            policy, value = self._outputs(batch.planes, batch.inputs)
            error = loss(policy if value is None else (policy, value), batch)
            self.optimizer.zero_grad()
            torch.autograd.backward(error)
            nn.utils.clip_grad_norm_(self.module.parameters(), CLIP_NORM)
            self.optimizer.step()
            mean = error.item() if mean is None else mean + SMOOTHING * (error.item() - mean)
            if scored := self.run.after_step(mean, self._answer, value is not None):
                record, is_best = json.loads(scored[0]), scored[1]
                if is_best:
                    self.best = {name: tensor.clone() for name, tensor in self.module.state_dict().items()}
                if record["val_top1"] is not None:
                    scores = f"top-1 {record['val_top1']:.1%}, log-loss {record['val_log_loss']:.3f}"
                    progress.say(f"step {record['step']}: held-out {scores}")
            if monotonic() - shown >= PROGRESS_SECONDS:
                progress.show("training", round(100 * spent), f"loss {mean:.3f}")
                shown = monotonic()
            if monotonic() - saved >= CHECKPOINT_SECONDS:
                self.checkpoint()
                saved = monotonic()

    def checkpoint(self) -> None:
        parts = {"module": self.module.state_dict(), "best": self.best}
        parts |= {
            f"optimizer-{number}": state for number, state in self.optimizer.state_dict()["state"].items()
        }
        tensors = {
            f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()
        }
        self.run.checkpoint(
            {name: tensor.detach().float().flatten().cpu().numpy() for name, tensor in tensors.items()}
        )

    def _restore(self, tensors: dict[str, Tensor]) -> None:
        def part(wanted: str) -> dict[str, Tensor]:
            prefix = f"{wanted}/"
            return {name.removeprefix(prefix): tensors[name] for name in tensors if name.startswith(prefix)}

        now = self.module.state_dict()
        self.best = {name: flat.view_as(now[name]) for name, flat in part("best").items()}
        self.module.load_state_dict({name: flat.view_as(now[name]) for name, flat in part("module").items()})
        state = self.optimizer.state_dict()
        for number, parameter in enumerate(self.module.parameters()):
            for name, flat in part(f"optimizer-{number}").items():
                state["state"].setdefault(number, {})[name] = (
                    flat[0] if name == "step" else flat.view_as(parameter)
                )
        self.optimizer.load_state_dict(state)
