"""Batches, the loss, the loop and checkpoints."""
