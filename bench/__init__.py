"""Benchmarks: each measures Chessmarro and a peer in one run, on the same threads."""
