"""Data-parallel training: the processes that torchrun starts share each update, and sum their gradients."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed.nn  # imported later, it would keep the group and its threads alive, which can abort at exit
from torch import Tensor, distributed

from cribmt.training.batches import Batch


@dataclass(frozen=True)
class Workers:
    rank: int = 0
    count: int = 1

    @property
    def leads(self) -> bool:
        """Only the first writes files."""
        return self.rank == 0

    def share(self, batches: Sequence[Batch]) -> list[tuple[int, Batch]]:
        """This process's pieces, with their numbers. Batches are cut only where there are too few to go round."""
        cuts = -(-self.count // len(batches))
        pieces = [batch._replace(rows=batch.rows[i::cuts]) for batch in batches for i in range(cuts)]
        return [(number, piece) for number, piece in enumerate(pieces) if len(piece.rows)][self.rank :: self.count]

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Each becomes its sum over the processes."""
        if self.count > 1:
            flat = torch.cat([tensor.flatten() for tensor in tensors])
            distributed.all_reduce(flat)
            for tensor, summed in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
                tensor.copy_(summed.view_as(tensor))

    def any(self, flag: bool) -> bool:
        """Whether it is true in any process. It waits for them all, but not for their GPUs."""
        votes = torch.tensor([float(flag)])
        self.add_up([votes])
        return bool(votes)


ALONE = Workers()


@contextmanager
def joined_workers() -> Iterator[Workers]:
    if not distributed.is_torchelastic_launched():
        yield ALONE
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield Workers(distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
