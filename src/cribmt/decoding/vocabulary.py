"""From a decoder's states to the likeliest next subwords."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cribmt.corpus.store import Array
from cribmt.model.copying import Choice
from cribmt.model.int8 import Int8Linear
from cribmt.model.kernels import array, has_kernels
from cribmt.model.packing import to_device
from cribmt.model.softmax import best_words, padded_words
from cribmt.text.subwords import EOS


class Vocabulary:
    """The subwords that a search may write, with their part of the output layer."""

    def __init__(self, weight: Tensor, writable: Array, dtype: torch.dtype, int8: bool = False) -> None:
        self._ids = np.flatnonzero(writable)
        weight = padded_words(weight.detach()[to_device(self._ids, weight.device)])
        self._output = Int8Linear(weight, None, dtype) if int8 else partial(functional.linear, weight=weight.to(dtype))
        # Each id's column. The last is for a place that holds no id.
        columns = np.append(np.where(writable, writable.cumsum() - 1, -1), -1)
        self._columns, self._end = to_device(columns, weight.device), int(columns[EOS])

    def best(self, states: Tensor, choice: Choice | None, count: int) -> tuple[Array, Array]:
        """For each state, the log-probabilities of its `count` best subwords and then of EOS; and their ids."""
        logits, count = self._output(states), min(count, len(self._ids) - 1)
        logits[:, len(self._ids) :] = -torch.inf
        if choice is None:
            nothing = logits.new_empty(len(logits), 0, dtype=torch.float32)
            choice = Choice(nothing.new_ones(len(logits)), nothing, nothing.long())
        columns = self._columns[choice.ids]
        if has_kernels(logits):
            log_p, found = np.empty((len(logits), count + 1), np.float32), np.empty((len(logits), count), np.int64)
            shares = (array(part.contiguous()) for part in (choice.write, choice.copy, columns))
            best_words(array(logits), self._end, *shares, log_p, found)
            return log_p, self._ids.take(found, mode="clip")
        p = logits.softmax(1, dtype=torch.float32).mul_(choice.write[:, None])
        p.scatter_add_(1, columns.clamp_min(0), choice.copy * (columns >= 0))
        ending = p[:, self._end, None].clone()
        p[:, self._end] = 0
        top, places = p[:, : len(self._ids)].topk(count)
        return torch.cat([top, ending], 1).log().cpu().numpy(), self._ids[places.cpu().numpy()]
