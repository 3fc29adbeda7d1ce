"""Scaled dot-product attention over packed tokens: torch's kernels on a GPU, our own on the CPU."""
