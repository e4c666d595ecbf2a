"""`_native` once more, linked to libtorch. Only the command loads it, and only beside the right PyTorch."""
