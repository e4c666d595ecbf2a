"""Someone's own PyTorch module, trained into a run folder."""

import pytest
import torch
from torch import nn

import chessmarro as package
from chessmarro.torch import train


class Small(nn.Module):
    """It is interrupted after so many steps."""

    def __init__(self, steps_left=-1):
        super().__init__()
        torch.manual_seed(0)
        self.layer, self.last = nn.Conv2d(77 + 21, 64, 1), nn.Linear(1, 64)
        self.steps_left = steps_left

    def forward(self, planes, elo, moves):
        if self.training:
            if self.steps_left == 0:
                raise KeyboardInterrupt
            self.steps_left -= 1
        return (self.layer(torch.cat([planes, moves], 1)) + self.last(elo / 4000)[:, :, None, None]).flatten(
            1
        )


def test_its_run_resumes_and_is_scored_and_compared_like_any_other(chessmarro, dataset, run):
    whole, stopped = chessmarro.folder / "whole", chessmarro.folder / "stopped"
    flags = {"steps": 80, "batch_size": 64, "learning_rate": 0.02, "val_every": 20}
    summary = train(Small(), dataset, output=whole, **flags)
    with pytest.raises(KeyboardInterrupt):
        train(Small(25), dataset, output=stopped, **flags)
    resumed = train(Small(), dataset, output=stopped, resume=True, **flags)
    assert resumed["val_log_loss"] == summary["val_log_loss"] < summary["guessing_log_loss"]

    (result,) = chessmarro("eval", whole, "--on", dataset, "--held-out")["results"]
    assert result["log_loss"] == pytest.approx(summary["val_log_loss"], abs=1e-4)
    assert result["positions"] == summary["val_positions"] and result["value_mse"] is None
    model = package.load(whole)
    assert model.inputs == ["elo", "moves"]
    assert model.predict("startpos", elo=800).policy != model.predict("startpos", elo=2400).policy
    comparison = chessmarro("compare", whole, stopped, run)
    assert comparison["is_fair"] and sorted(len(group["runs"]) for group in comparison["groups"]) == [1, 2]


def test_a_module_of_the_wrong_shape_is_refused_before_any_work(dataset, tmp_path):
    with pytest.raises(package.Error, match=r"gives \[2, 64, 8, 8\]"):
        train(nn.Conv2d(77, 64, 1), dataset, output=tmp_path / "run")
    assert not (tmp_path / "run").exists()
