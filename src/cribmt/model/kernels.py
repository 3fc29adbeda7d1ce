"""How tensors reach the CPU's numba kernels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch
from torch import Tensor

from cribmt.corpus.store import Array

_pool = cache(ThreadPoolExecutor)
_VALUES_PER_THREAD = 2**17  # less work than this does not repay waking a thread


def has_kernels(x: Tensor) -> bool:
    return x.is_cpu and x.dtype in (torch.float32, torch.bfloat16)


def array(x: Tensor) -> Array:
    """The same memory. NumPy has no bf16, so that goes as int16."""
    return (x.detach().view(torch.int16) if x.dtype == torch.bfloat16 else x.detach()).numpy()


def in_parallel(work: Callable[[slice], object], rows: int, values: int) -> None:
    """Shares out rows, which hold so many values in all, among torch's number of threads."""
    threads = max(1, min(torch.get_num_threads(), rows, values // _VALUES_PER_THREAD))
    first, *rest = (slice(rows * i // threads, rows * (i + 1) // threads) for i in range(threads))
    pending = [_pool(torch.get_num_threads()).submit(work, part) for part in rest]
    work(first)
    for future in pending:
        future.result()
