"""Runs Ingot beside PyTorch: `tools/bench` for speed and `tools/compare` for results."""
