"""Our networks as PyTorch modules, and your own module as a model. It needs `pip install "chessmarro[torch]"`."""

from ._loss import legal_moves, loss
from ._module import Network
from ._save import save
from ._train import train

__all__ = ["Network", "legal_moves", "loss", "save", "train"]
